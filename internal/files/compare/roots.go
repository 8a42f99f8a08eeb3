package compare

import (
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
)

// othersCanDoWithout reports whether the other sources can be compared if this
// one can't be read. That takes a place in the target which is this source's
// alone, or its files there would seem to be extra.
func (w *walker) othersCanDoWithout(from int) bool {
	sources := w.options.Job.Sources
	for i, other := range sources {
		own := sources[from].Top
		sharesItsPlace := i != from && (files.Within(own, other.Top) || files.Within(other.Top, own))
		if sharesItsPlace {
			return false
		}
	}
	return len(sources) > 1
}

// refuseEmptySources ends the walk for a source that may be a missing mount. It
// returns the positions of the sources that can't be read, and are left out.
func (w *walker) refuseEmptySources() (unreadable map[int]bool, err error) {
	unreadable = map[int]bool{}
	for from, source := range w.options.Job.Sources {
		if w.options.AllowEmptySource || !w.hosts.isDir(source.Place) {
			continue
		}
		err := w.options.RefuseEmpty(w.ctx, source, w.hosts.peek)
		if err == nil {
			continue
		}
		if errors.Is(err, files.ErrEmptySource) || !w.othersCanDoWithout(from) {
			return nil, err
		}
		unreadable[from] = true
		w.report.Fault(scan.PathError{Path: source.Top, Err: err})
	}
	return unreadable, nil
}

// queueOperands opens the operands as the sides of one directory, and queues it.
func (w *walker) queueOperands(unreadable map[int]bool, selected *selection) error {
	root := &dir{path: files.Root, selected: selected}
	root.refs.Add(1)
	defer w.release(root)

	// top is the first source whose attributes the target's top directory takes.
	var top file
	for from, source := range w.options.Job.Sources {
		if unreadable[from] {
			continue
		}
		opened, err := w.openSource(from, source, selected.listing())
		if err != nil {
			err = fmt.Errorf("cannot read the source %s: %w", source, files.Cause(err))
			if !w.othersCanDoWithout(from) {
				return err
			}
			w.fault(root, source.Top, err)
			continue
		}
		root.sides = append(root.sides, opened.side)
		if (source.Top == files.Root || source.ImpliesRoot) && !top.exists() {
			top = opened
		}
	}
	if len(root.sides) == 0 {
		return nil
	}
	target, err := w.openTarget(w.options.Job.Mirrors(files.Root), selected.listing())
	if err != nil {
		return fmt.Errorf("cannot read the target %s: %w", w.options.Job.Target, files.Cause(err))
	}
	if target.exists() {
		root.sides = append(root.sides, target.side)
	}
	if err := w.prepareOperands(root); err != nil {
		return err
	}
	if target.exists() && !target.entry.IsDir() {
		return w.compareLoneFile(root, &target)
	}
	if top.exists() && selected.comparesItself() {
		w.compare(root, &top, &target)
		if w.scope.Owns(files.Root) {
			w.report.Scanned(1)
		}
	}
	w.queueNames(root)
	return nil
}

// prepareOperands sets up the rules, and warns of a side that can't hold what is compared.
func (w *walker) prepareOperands(root *dir) (err error) {
	for _, s := range root.sides {
		if w.lister.ComparesExtras() {
			warnOfLackingSupport(w.report, &w.lister.Transfer, s.operand)
		}
		if w.scope.Rules.NeedsTree() {
			s.operand.mergeFiles, err = w.hosts.mergeFiles(s.operand.base)
			if err != nil {
				return fmt.Errorf("cannot find the absolute path of %s: %w", s.operand.base, err)
			}
		}
	}
	root.rules = outsideRules(w.options.Job, &w.scope.Rules, root.sides)
	return nil
}

func (w *walker) openSource(from int, source files.Source, lists tree.Listing) (file, error) {
	operand := &operand{base: source.Base, from: from}
	if source.Remote() {
		opened, err := w.hosts[source.Host].OpenSource(from, source, lists)
		return remoteOperand(operand, opened), err
	}
	opened, err := tree.OpenSource(source, lists)
	if err != nil {
		return file{}, err
	}
	opened.Entry.UID, opened.Entry.GID = w.lister.TargetOwners(opened.Entry.UID, opened.Entry.GID)
	return localOperand(operand, opened, w.lister), nil
}

// openTarget lists the target's top directory only if a source's contents go
// straight into it. Otherwise all but the sources' own names there is left alone.
func (w *walker) openTarget(takesContents bool, lists tree.Listing) (file, error) {
	place := w.options.Job.Target
	var only []string
	if !takesContents {
		for _, source := range w.options.Job.Sources {
			only = append(only, source.FirstName())
		}
		slices.Sort(only)
		only = slices.Compact(only)
	}
	operand := &operand{base: place, isTarget: true}
	var target file
	if place.Remote() {
		opened, err := w.hosts[place.Host].OpenTarget(place, only, lists)
		if err != nil {
			return file{}, err
		}
		target = remoteOperand(operand, opened)
	} else {
		opened, err := tree.OpenTarget(place, only, lists)
		if err != nil {
			return file{}, err
		}
		target = localOperand(operand, opened, w.lister)
	}
	if target.exists() {
		target.side.keepsExtras = !takesContents
	}
	return target, nil
}

func localOperand(operand *operand, opened tree.Operand, lister *listing.Lister) file {
	if opened.Dir == nil {
		return file{}
	}
	if lister.ComparesExtras() {
		operand.support = opened.Dir.Support(opened.Name)
	}
	return file{entry: opened.Entry, side: localSide(operand, opened.Dir), name: opened.Name}
}

func remoteOperand(operand *operand, opened remote.Operand) file {
	if opened.Dir == nil {
		return file{}
	}
	operand.support = opened.Support
	s := &side{operand: operand, remote: opened.Dir}
	return file{entry: opened.Item.Entry(), side: s.withItems([]listing.Item{opened.Item}), name: opened.Item.Name}
}

// compareLoneFile is for a target that is no directory, and so names the copy itself.
func (w *walker) compareLoneFile(root *dir, target *file) error {
	job := w.options.Job
	s, name := root.sides[0], job.Sources[0].Top
	entry, exists, err := s.lstat(name)
	switch {
	case err != nil:
		return s.operand.cannot("examine", name, err)
	case len(job.Sources) > 1 || entry.IsDir() || len(job.Sources[0].Implied()) > 0:
		return fmt.Errorf("target %s is not a directory", job.Target)
	case exists && !root.rules.excludes(s.operand, root, name, false):
		entry.UID, entry.GID = w.lister.TargetOwners(entry.UID, entry.GID)
		w.compare(root, &file{entry, s, name}, target)
		w.report.Scanned(1)
	}
	return nil
}
