package secondlook

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"syncpipe/internal/files"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// pathsPerLookup bounds what is held for one call of a Lookup.
const pathsPerLookup = 20000

// An Entry is what a source has at a path.
type Entry struct {
	Type wire.FileType
	Size int64
}

// A Lookup returns those of the paths that a source has under real directories.
type Lookup func(ctx context.Context, paths []string) (map[string]Entry, error)

// Options say how one source gets its second look.
type Options struct {
	Source files.Source
	From   int // its position among the sources
	// Lookup is nil for a local source that lstat can answer for, at once.
	// Otherwise the deletes wait for Finish, since a server may admit only one connection.
	Lookup Lookup
	// MayBeHidden says that the scan leaves out some of the source on purpose,
	// so that an entry which it hasn't listed must not be copied either.
	MayBeHidden bool
	// Hides, if set, reports whether a rule hides an entry of the source. The target's may then go.
	Hides   func(path string, entry Entry) (bool, error)
	Report  scan.Report
	Warning *Warning
}

// Deletes stands between a scan's deletes and its report.
type Deletes struct {
	options Options
	waiting *scan.Queue
}

// NewDeletes returns Deletes, which must be closed.
func NewDeletes(options Options) *Deletes {
	return &Deletes{options: options, waiting: scan.NewQueue()}
}

// Close frees the disk space.
func (d *Deletes) Close() { d.waiting.Close() }

// Add takes a delete that rests on a listing.
func (d *Deletes) Add(record wire.File) error {
	if d.options.Lookup != nil {
		return d.waiting.Add(record)
	}
	base, path := d.options.Source.Base, string(record.Path)
	entry, exists, err := lookLocally(base, path)
	if err != nil {
		d.options.Report.Fault(fmt.Errorf("no proof that %s is gone: %w", base.Join(path), err))
		return nil
	}
	return d.decide(record, entry, exists)
}

// Finish checks the deletes that wait. After an error, the rest are never reported.
func (d *Deletes) Finish(ctx context.Context) error {
	var records []wire.File
	for record, err := range d.waiting.All() {
		if err != nil {
			return err
		}
		records = append(records, record)
		if len(records) == pathsPerLookup {
			if err := d.lookUp(ctx, records); err != nil {
				return err
			}
			records = records[:0]
		}
	}
	return d.lookUp(ctx, records)
}

func (d *Deletes) lookUp(ctx context.Context, records []wire.File) error {
	if len(records) == 0 {
		return nil
	}
	paths := make([]string, len(records))
	for i, record := range records {
		paths[i] = string(record.Path)
	}
	found, err := d.options.Lookup(ctx, paths)
	if err != nil {
		return fmt.Errorf("no proof that %s lacks what only the target has listed: %w", d.options.Source, err)
	}
	for _, record := range records {
		entry, exists := found[string(record.Path)]
		if err := d.decide(record, entry, exists); err != nil {
			return err
		}
	}
	return nil
}

// decide reports the delete unless the source has the entry. That was then never compared, so it is copied.
func (d *Deletes) decide(record wire.File, inSource Entry, exists bool) error {
	// A rule such as "cache/" excludes a directory and not a file of that name,
	// so it can rightly hide the source's entry and not the target's.
	onlyOneIsDir := (inSource.Type == wire.Dir) != (record.Type == wire.Dir)
	if !exists || onlyOneIsDir {
		return d.options.Report.Found(record)
	}
	if d.options.Hides != nil {
		hidden, err := d.options.Hides(string(record.Path), inSource)
		if err != nil {
			return err
		}
		if hidden {
			record.Why = []wire.Reason{wire.WhyExcluded}
			return d.options.Report.Found(record)
		}
	}
	d.options.Warning.Unlisted(d.options.Source.Base.Join(string(record.Path)))
	if d.options.MayBeHidden {
		return nil
	}
	return d.options.Report.Found(wire.File{Op: wire.Update, Path: record.Path, Type: inSource.Type, Size: inSource.Size, From: d.options.From})
}

func lookLocally(base files.Place, path string) (entry Entry, exists bool, err error) {
	found, lstatErr := tree.Lstat(base.Join(path).Path)
	if errors.Is(lstatErr, syscall.ENOENT) || errors.Is(lstatErr, syscall.ENOTDIR) {
		return Entry{}, false, nil
	}
	for dir := range files.Ancestors(path) {
		above, err := tree.Lstat(base.Join(dir).Path)
		if err == nil && !above.IsDir() {
			return Entry{}, false, nil // what lies behind a link is not in the tree, readable or not
		}
	}
	if lstatErr != nil {
		return Entry{}, false, lstatErr
	}
	return Entry{Type: found.Type(), Size: found.Size}, true, nil
}
