// Package livejob compares file trees piece by piece, and again and again: it is the finder.Job of find-diff.
//
// The whole job is one unit, named "". An item's key is a record's path. With
// a slash after it, it stands for that entry and all that is below it.
package livejob

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/exclusions"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

// Options describe a job.
type Options struct {
	// Scan has all the rules, those that only rsync is to read included.
	Scan   scan.Options
	Engine scan.Engine
	// Report wraps a report in what the command does to each record.
	Report func(scan.Report) scan.Report
	// Far says how a feed is started on another machine. Without a Program there is none.
	Far remote.Settings
	// ReadRemote, if set, reads the merge files of a remote source.
	ReadRemote exclusions.RemoteReader
	// PartialBytes, if set, returns the size of the temporary files in a directory of a target that has no feed.
	PartialBytes func(ctx context.Context, dir string) int64
	// FollowsLinks has the option by which a side reaches beyond its own tree, or "".
	FollowsLinks [2]string
	// BarePaths says that the list of --recheck has them, and PrintsBarePaths that the output has.
	BarePaths, PrintsBarePaths bool
}

// A Job is a finder.Job for file trees.
type Job struct {
	options Options
	scope   *scan.Scope
	sink    *finder.Sink

	// bases is absoluteBases.
	bases   func() []string
	changes *changeTimes
	doubts  *doubts
	copies  *copies
	probe   progressProbe
	writes  temporaryWrites
	mounts  sourceMounts
	// began says that a scan has got as far as the first entry, so that the operands are right.
	began bool

	mu sync.Mutex
	// targetChanges is nil until the target is watched.
	targetChanges finder.Changes
}

var _ finder.Job = (*Job)(nil)

// New returns a Job that gives its results to sink.
func New(options Options, sink *finder.Sink) *Job {
	changes := newChangeTimes()
	j := &Job{
		options: options, scope: options.Scan.Scope(), sink: sink,
		bases:   sync.OnceValue(func() []string { return absoluteBases(options.Scan.Job) }),
		changes: changes, doubts: newDoubts(options.Scan.Criteria.ModifyWindow), copies: newCopies(changes),
	}
	if sink.Following() && !options.Scan.AllowEmptySource {
		j.mounts = newSourceMounts(j.roots(finder.Source))
	}
	return j
}

// entryItem and subtreeItem spell the two kinds of key.
func entryItem(path string) finder.Item { return finder.Item{Key: path} }

func subtreeItem(path string) finder.Item {
	if path == files.Root {
		return finder.Item{}
	}
	return finder.Item{Key: path + "/"}
}

func pathOf(item finder.Item) (path string, isSubtree bool) {
	if item.Key == "" {
		return files.Root, true
	}
	return strings.CutSuffix(item.Key, "/")
}

// Compare implements finder.Job.
func (j *Job) Compare(ctx context.Context, _ []string) error {
	l := newLook(j, []finder.Suspect{{}}, true)
	err := l.run(ctx)
	if j.began {
		return err
	}
	if err != nil && (l.scanned.Load() == 0 || errors.Is(err, files.ErrEmptySource)) {
		return finder.Fatal(err) // as in a plain run, and not after --timeout
	}
	j.began = true
	return err
}

// Recheck implements finder.Job. Single entries go first, since a subtree may take long.
func (j *Job) Recheck(ctx context.Context, suspects []finder.Suspect) error {
	if !j.sink.Following() {
		defer j.doubts.forgetListed()
	}
	var entries, subtrees []finder.Suspect
	for _, suspect := range suspects {
		if _, isSubtree := pathOf(suspect.Item); isSubtree {
			subtrees = append(subtrees, suspect)
		} else {
			entries = append(entries, suspect)
		}
	}
	if len(entries) > 0 {
		if err := newLook(j, entries, false).run(ctx); err != nil {
			return err
		}
	}
	if len(subtrees) == 0 {
		return nil
	}
	return newLook(j, subtrees, true).run(ctx)
}

// Definitions implements finder.Job. A tree has none.
func (*Job) Definitions(context.Context) error { return nil }

// Identify implements finder.Job. A record holds no content: it has apply copy what
// the source has by then. So it is another record once the source has changed again.
func (j *Job) Identify(d wire.Difference) (finder.Item, uint64) {
	record, _ := d.(wire.File)
	path := string(record.Path)
	if record.Op == wire.Delete {
		record = wire.File{}
	} else if record.Type != wire.Regular {
		record.Size = 0
	}
	return entryItem(path), j.changes.hash(state{record.Type, record.Size, j.changes.lastAtOrAbove(finder.Source, path)})
}

type state struct {
	entryType wire.FileType
	size      int64
	changed   time.Duration
}

// Describe implements finder.Job.
func (j *Job) Describe(item finder.Item) string {
	if item.Key == "" {
		return j.options.Scan.Job.Target.String()
	}
	return item.Key
}

// ItemsOf implements finder.Job.
func (j *Job) ItemsOf(_ context.Context, record wire.Record) ([]finder.Item, error) {
	listed, err := record.File()
	if err != nil {
		return nil, err
	}
	var items []finder.Item
	for _, spelled := range j.pathsOf(listed) {
		path, err := j.listedPath(spelled)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spelled, err)
		}
		if !j.options.BarePaths {
			if slices.Contains(listed.Why, wire.WhyChecksum) || slices.Contains(listed.Why, wire.WhyNanoseconds) {
				j.doubts.add(path)
			}
			items = append(items, entryItem(path))
			continue
		}
		// A change log names a renamed directory and not what it holds, and may not name the directory of a new entry.
		j.doubts.add(path)
		items = append(items, subtreeItem(path), entryItem(files.Parent(path)))
		if dir, isMergeFile := j.scope.Rules.RulesOf(path); isMergeFile {
			items = append(items, subtreeItem(dir))
		}
	}
	return items, nil
}

// pathsOf returns the paths that an entry of a list may mean. Bare paths that tr has made from a
// file of Windows keep its CRs and its byte-order mark. A name may really have those, so both are compared.
func (j *Job) pathsOf(listed wire.File) []string {
	paths := listed.Paths()
	if !j.options.BarePaths {
		return paths
	}
	clean := strings.TrimSuffix(strings.TrimPrefix(paths[0], "\ufeff"), "\r")
	if clean == "" || clean == paths[0] {
		return paths
	}
	return append(paths, clean)
}
