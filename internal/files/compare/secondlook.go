package compare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// pathsPerLook bounds what is held for one rsync.
const pathsPerLook = 20000

// hides holds the options under which rsync may leave out, on purpose, what the source has.
var hides = rsync.NameSet("filter F prune-empty-dirs one-file-system")

// A secondLook stands between the rsync engine's deletes and the report. rsync
// goes by a directory's listing, which can miss a name that is being replaced,
// so the source is asked for each path by name.
type secondLook struct {
	source  files.Source
	from    int
	options rsync.Options
	lookup  rsync.Lookup
	report  Report
	warning *sync.Once
	// waiting holds the deletes that only rsync can check. They wait for the end
	// of the scan, since a server may admit only one connection.
	waiting *spill.Sorter
}

func unlistedWarning(at files.Place) string {
	return at.String() + " was not in its directory's listing, but is there, so it and others like it have no delete; " +
		"the source is changing, ignores letter case, or has it hidden by an rsync option"
}

func (l *secondLook) close() {
	if l.waiting != nil {
		l.waiting.Close()
	}
}

// add takes a delete.
func (l *secondLook) add(f wire.File) error {
	needsRsync := l.source.Remote() || len(l.options.Only(rsync.Follows)) > 0
	if needsRsync {
		if l.waiting == nil {
			l.waiting = spill.NewSorter(sorterMemory)
		}
		return l.waiting.Add(nil, member{File: f}.encode())
	}
	found, err := l.lookLocally(string(f.Path))
	if err != nil {
		l.report.Fault(fmt.Errorf("no proof that %s is gone: %w", l.source.Base.Join(string(f.Path)), files.Cause(err)))
		return nil
	}
	return l.decide(f, found)
}

// lookLocally returns an item without a path if the tree has none there.
func (l *secondLook) lookLocally(path string) (rsync.Item, error) {
	info, err := os.Lstat(l.source.Base.Join(path).Path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return rsync.Item{}, nil
	}
	for dir := range files.Ancestors(path) {
		above, err := os.Lstat(l.source.Base.Join(dir).Path)
		if err == nil && !above.IsDir() {
			return rsync.Item{}, nil // what lies behind a link is not in the tree
		}
	}
	if err != nil {
		return rsync.Item{}, err
	}
	item := rsync.Item{Path: path, Type: wire.Special}
	switch mode := info.Mode(); {
	case mode.IsRegular():
		item.Type, item.Size = wire.Regular, info.Size()
	case mode.IsDir():
		item.Type = wire.Dir
	case mode&fs.ModeSymlink != 0:
		item.Type = wire.Symlink
	case mode&fs.ModeDevice != 0:
		item.Type = wire.Device
	}
	return item, nil
}

// finish checks the deletes that wait.
func (l *secondLook) finish(ctx context.Context) error {
	if l.waiting == nil {
		return nil
	}
	var deletes []wire.File
	for entry, err := range l.waiting.All() {
		if err != nil {
			return err
		}
		m, err := decodeMember(entry.Value)
		if err != nil {
			return err
		}
		deletes = append(deletes, m.File)
		if len(deletes) == pathsPerLook {
			if err := l.lookWithRsync(ctx, deletes); err != nil {
				return err
			}
			deletes = deletes[:0]
		}
	}
	return l.lookWithRsync(ctx, deletes)
}

func (l *secondLook) lookWithRsync(ctx context.Context, deletes []wire.File) error {
	if len(deletes) == 0 {
		return nil
	}
	paths := make([]string, len(deletes))
	for i, f := range deletes {
		paths[i] = string(f.Path)
	}
	var found map[string]rsync.Item
	candidates, err := l.lookup.Candidates(ctx, l.source, paths)
	if err == nil {
		found, err = l.lookup.Trace(ctx, l.source, candidates, nil)
	}
	if err != nil {
		return sourceError{fmt.Errorf("no proof that %s lacks what only the target has listed: %w", l.source, err)}
	}
	for _, f := range deletes {
		if err := l.decide(f, found[string(f.Path)]); err != nil {
			return err
		}
	}
	return nil
}

// decide reports a delete unless the source has the entry, which was then never compared.
func (l *secondLook) decide(f wire.File, found rsync.Item) error {
	// A rule for directories alone may hide the source's entry and not the target's.
	if found.Path == "" || (found.Type == wire.Dir) != (f.Type == wire.Dir) {
		return l.report.Found(f)
	}
	l.warning.Do(func() { l.report.Warn(unlistedWarning(l.source.Base.Join(found.Path))) })
	if len(l.options.Only(hides)) > 0 {
		return nil
	}
	return l.report.Found(wire.File{Op: wire.Update, Path: f.Path, Type: found.Type, Size: found.Size, From: l.from})
}
