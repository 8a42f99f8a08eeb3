package compare

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

// standsApart reports whether a source is one of several, and has its place in
// the target to itself. The others can then be compared without it.
func (w *walker) standsApart(i int) bool {
	sources := w.Job.Sources
	for k, other := range sources {
		if other.Top == files.Root || k != i && other.Top == sources[i].Top {
			return false
		}
	}
	return len(sources) > 1
}

// start opens the operands as one directory, and queues it. A source without a
// trailing slash is there as its parent, with only its own name listed.
// The sources in skip are left out.
func (w *walker) start(skip map[int]bool) error {
	root := &dir{path: files.Root}
	root.users.Add(1)
	defer w.release(root)

	var top sighting // the directory whose mode and time the target takes
	for i, source := range w.Job.Sources {
		if skip[i] {
			continue
		}
		at, err := w.openSource(i, source)
		if err != nil {
			err = fmt.Errorf("cannot read the source %s: %w", source, files.Cause(err))
			if !w.standsApart(i) {
				return err
			}
			w.fault(root, err)
			continue
		}
		root.sides = append(root.sides, at.side)
		if source.Top == files.Root && top.side == nil {
			top = at
		}
	}
	if len(root.sides) == 0 {
		return nil
	}
	target, err := w.openTarget(top.side != nil)
	if err != nil {
		return fmt.Errorf("cannot read the target %s: %w", w.Job.Target, files.Cause(err))
	}
	if target.side != nil && !target.isDir() {
		return w.compareLoneFile(root, &target)
	}
	if target.side != nil {
		root.sides = append(root.sides, target.side)
	}
	if top.side != nil {
		w.compare(root, &top, &target)
		if w.owns(files.Root) {
			w.report.Scanned(1)
		}
	}
	w.scan(root)
	return nil
}

func openSource(from int, source files.Source) (sighting, error) {
	// The parent of a source need not be readable, so it isn't opened.
	s := byPath(&tree{root: source.Base, from: from}, source.Base.Path)
	e, exists, err := s.lstat(source.Top)
	if err != nil || !exists {
		return sighting{}, cmp.Or[error](err, unix.ENOENT)
	}
	s.device, s.names, s.whole = e.device, []string{source.Top}, true
	if source.Top == files.Root {
		s, err = s.enter(files.Root)
	}
	return sighting{e, s, source.Top}, err
}

// openTarget returns a sighting without a side if the target is missing.
func openTarget(target files.Place, listed bool) (sighting, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Stat(target.Path, &st) })
	if err == nil && st.Mode&unix.S_IFMT != unix.S_IFDIR || errors.Is(err, unix.ENOENT) {
		// rsync follows a link only to a directory.
		err = uninterrupted(func() error { return unix.Lstat(target.Path, &st) })
	}
	if errors.Is(err, unix.ENOENT) {
		return sighting{}, nil
	} else if err != nil {
		return sighting{}, err
	}
	e := newEntry(&st)
	t := &tree{root: target, from: -1, device: e.device}
	if !e.isDir() {
		return sighting{e, byPath(t, ""), target.Path}, nil
	}
	s := byPath(t, target.Dir().Path)
	s.quiet = true
	if listed {
		s, err = s.enter(files.Root)
	}
	return sighting{e, s, files.Root}, err
}

// compareLoneFile is for a target that is no directory, and so names the copy itself.
func (w *walker) compareLoneFile(root *dir, target *sighting) error {
	s, name := root.sides[0], w.Job.Sources[0].Top
	e, exists, err := s.lstat(name)
	e.uid, e.gid = s.owners.ofEntry(&e)
	switch {
	case err != nil:
		return s.fault("examine", name, err)
	case len(w.Job.Sources) > 1 || e.isDir():
		return fmt.Errorf("target %s is not a directory", w.Job.Target)
	case exists && !w.Rules.Excludes(name, false):
		w.compare(root, &sighting{e, s, name}, target)
		w.report.Scanned(1)
	}
	return nil
}
