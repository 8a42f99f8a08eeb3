package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
)

// A Target is the DST operand on this machine.
type Target struct {
	path     string
	transfer files.Transfer
	// ownsRoot says that a source stands for the top directory, so that its mode will be set in the end.
	ownsRoot bool
	user     tree.User
	xattrs   xattrScope
	pool     *pool

	// These are set once a quicker way has failed, so that it isn't tried for each file.
	noUnnamedFiles, noKernelCopy atomic.Bool
}

// NewTarget returns the target at a path. It touches nothing yet.
func NewTarget(path string, ownsRoot bool, transfer files.Transfer) (*Target, error) {
	user, err := tree.CurrentUser()
	xattrs := scopeOf(transfer, filter.Receiver)
	xattrs.userOnly = !user.IsRoot()
	return &Target{path: path, transfer: transfer, ownsRoot: ownsRoot, user: user, xattrs: xattrs, pool: newPool()}, err
}

func (t *Target) root() string { return files.Place{Path: t.path}.Dir().Path }

func (t *Target) newCursor() *cursor { return newCursor(t.root()) }

// namesFile reports whether the operand is the name for the copy of a lone file.
func (t *Target) namesFile() bool {
	return !strings.HasSuffix(t.path, "/") && !tree.IsDir(t.root())
}

// MakeRoot is that of a repair.Copier.
func (t *Target) MakeRoot(loneFile bool) error {
	if loneFile && t.namesFile() {
		dir, _ := filepath.Split(t.path)
		_, err := os.Stat(cmp.Or(dir, "."))
		return files.Cause(err)
	}
	err := os.Mkdir(t.path, 0o777)
	if errors.Is(err, fs.ErrExist) {
		_, err = os.Stat(t.root())
	}
	return files.Cause(err)
}

// A Sighting is what the target has at a path. Its Outcome is Done, Missing or Failed.
type Sighting struct {
	Outcome Outcome
	IsDir   bool
	// Temporary says that it has the name of an unfinished copy.
	Temporary bool
}

// Look says what is at each path.
func (t *Target) Look(ctx context.Context, paths []string) ([]Sighting, error) {
	seen := make([]Sighting, len(paths))
	return seen, t.pool.each(ctx, paths, t.newCursor, func(c *cursor, i int) {
		_, entry, err := c.stat(paths[i])
		switch {
		case tree.IsGone(err):
			seen[i].Outcome.Status = repair.Missing
		case err != nil:
			seen[i].Outcome = outcomeOf(fmt.Errorf("cannot read the target: %w", err))
		default:
			seen[i] = Sighting{IsDir: entry.format() == unix.S_IFDIR, Temporary: isTemporary(baseName(paths[i]))}
		}
	})
}

// ListsBoth is TargetListsBoth of a repair.Copier.
func (t *Target) ListsBoth(a, b string) (bool, error) {
	c := t.newCursor()
	defer c.close()
	var hasA, hasB bool
	err := c.list(files.Parent(a), func(name string) {
		hasA = hasA || name == baseName(a)
		hasB = hasB || name == baseName(b)
	})
	if err != nil {
		return false, fmt.Errorf("cannot list %s in the target: %w", files.Parent(a), err)
	}
	return hasA && hasB, nil
}

// Remove is that of a repair.Copier.
func (t *Target) Remove(ctx context.Context, removals []repair.Removal) ([]Outcome, error) {
	// What a directory holds goes before it, so the deepest level is first.
	levels := map[int][]int{}
	for i, removal := range removals {
		depth := strings.Count(removal.Path, "/")
		levels[depth] = append(levels[depth], i)
	}
	outcomes := make([]Outcome, len(removals))
	var all []string
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(levels))) {
		level := levels[depth]
		paths := make([]string, len(level))
		for i, index := range level {
			paths[i] = removals[index].Path
		}
		err := t.pool.run(ctx, paths, func(func()) worker {
			w := t.newWriter(false)
			return worker{do: func(i int) { outcomes[level[i]] = w.remove(removals[level[i]]) }, close: w.close}
		})
		if err != nil {
			return nil, err
		}
		all = append(all, paths...)
	}
	return outcomes, t.syncDirs(ctx, t.root(), files.AllAncestors(all))
}

func (w *writer) remove(removal repair.Removal) Outcome {
	at, err := w.locate(removal.Path)
	switch {
	case err != nil:
	case removal.IsDir:
		err = at.rmdir()
	default:
		err = at.unlink()
	}
	switch {
	case err == nil:
		return Outcome{}
	case tree.IsGone(err):
		return Outcome{Status: repair.Missing}
	}
	return outcomeOf(fmt.Errorf("cannot delete it: %w", err))
}

// SetDirs gives each directory that the target has all the attributes of its item. One that fails doesn't stop the others.
func (t *Target) SetDirs(ctx context.Context, delivery *Delivery) error {
	// A directory that its owner can't search hides those below it, so such ones go last, from the bottom up.
	var searchable, closed []Item
	for _, dir := range delivery.Items {
		if dir.Entry.Mode&unix.S_IXUSR != 0 {
			searchable = append(searchable, dir)
		} else {
			closed = append(closed, dir)
		}
	}
	errs := make([]error, len(searchable))
	err := t.pool.each(ctx, firstPaths(searchable), t.newCursor, func(c *cursor, i int) { errs[i] = t.setDir(c, &searchable[i], delivery) })
	if err != nil {
		return err
	}
	c := t.newCursor()
	defer c.close()
	slices.SortFunc(closed, func(a, b Item) int { return cmp.Compare(len(b.Paths[0]), len(a.Paths[0])) })
	for i := range closed {
		errs = append(errs, t.setDir(c, &closed[i], delivery))
	}
	set := map[string]bool{}
	for _, dir := range searchable {
		set[dir.Paths[0]] = true
	}
	return cmp.Or(cmp.Or(errs...), t.syncDirs(ctx, t.root(), set))
}

func (t *Target) setDir(c *cursor, dir *Item, delivery *Delivery) error {
	at, have, err := c.stat(dir.Paths[0])
	if err == nil && have.format() == unix.S_IFLNK && delivery.SoleSource && !t.keepsLinks() {
		return fmt.Errorf("%s is a symbolic link in the target, so what was copied into that directory is not there; run the pipeline again", dir.Paths[0])
	}
	if tree.IsGone(err) || err == nil && have.format() != unix.S_IFDIR {
		return nil
	}
	if err == nil {
		_, err = t.setAttributes(at, &have, &dir.Entry)
	}
	if err == nil {
		_, err = t.setTime(at, &have, &dir.Entry)
		if sameTime(have.Mtime, dir.Entry.Mtime, delivery.Nanoseconds) {
			err = nil // the fraction of a second is not worth a failure
		}
	}
	if err != nil && !tree.IsGone(err) {
		return fmt.Errorf("%s: %w", dir.Paths[0], err)
	}
	return nil
}

// syncDirs makes what was done in directories outlast a loss of power, if --fsync asks for that.
func (t *Target) syncDirs(ctx context.Context, root string, set map[string]bool) error {
	if !t.transfer.Fsync {
		return nil
	}
	dirs := slices.Collect(maps.Keys(set))
	errs := make([]error, len(dirs))
	err := t.pool.each(ctx, dirs, func() *cursor { return newCursor(root) }, func(c *cursor, i int) {
		fd, err := c.openForReading(dirs[i])
		if err == nil {
			err = uninterrupted(func() error { return unix.Fsync(fd) })
			release(fd)
		}
		// EINVAL is from a file system that has nothing to flush for a directory.
		if err != nil && !tree.IsGone(err) && !errors.Is(err, unix.EINVAL) {
			errs[i] = fmt.Errorf("cannot flush the directory %s to disk: %w", dirs[i], err)
		}
	})
	return cmp.Or(err, cmp.Or(errs...))
}
