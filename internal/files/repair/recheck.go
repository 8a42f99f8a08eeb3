package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// recheckSources asks the sources for each path that is about to be deleted,
// since a record may be hours old. It returns the deletes that still hold, and
// those that have become copies because a source has the path again.
func (r *round) recheckSources(ctx context.Context, deletes []*task, inTarget map[string]TargetEntry) (confirmed, copies []*task, err error) {
	for _, source := range r.sources {
		paths := source.coveredPaths(deletes)
		if len(paths) == 0 {
			continue
		}
		// A mount may go away at any time, and then seems to lack every path.
		inSource, err := r.copier.LookInSource(ctx, SourceQuery{From: source.from, Paths: paths, RefuseEmpty: source.refuseEmpty})
		if unreadable, ok := errors.AsType[CopierError](err); ok && unreadable.Partial() {
			confirmed, more, err := r.isolateUnreadable(ctx, deletes, inTarget, unreadable)
			return confirmed, append(copies, more...), err
		}
		if err != nil {
			return nil, nil, err
		}
		if err := r.dropShadowed(ctx, inSource, r.sources[:source.from]); err != nil {
			return nil, nil, err
		}
		var remaining []*task
		for _, task := range deletes {
			entry, found := inSource[task.path()]
			if !found || mayBeExcluded(entry, task.record, inTarget[task.path()]) {
				remaining = append(remaining, task)
				continue
			}
			hidden, err := r.isHidden(task, source.from, entry)
			if err != nil {
				task.setOutcome(applier.Fail(task.errorf("%w", err)))
				continue
			}
			if hidden {
				remaining = append(remaining, task)
				continue
			}
			if !r.following.Load() {
				r.options.Log.Warn(task.path() + " is in the source again, so it is copied, not deleted")
			}
			task.record.Op, task.record.From = wire.Update, source.from
			task.setOutcome(applier.Skip("back in the source"))
			copies = append(copies, task)
		}
		deletes = remaining
	}
	return deletes, copies, nil
}

// mayBeExcluded reports whether the finder may have seen the source's entry, and
// rightly printed the delete. A rule such as "cache/" excludes a directory and
// not a file of that name, so it can hide one side's entry alone.
func mayBeExcluded(inSource SourceEntry, record wire.File, inTarget TargetEntry) bool {
	onlyOneIsDir := (inSource.Type == wire.Dir) != inTarget.IsDir
	targetIsAsRecorded := (record.Type == wire.Dir) == inTarget.IsDir
	return onlyOneIsDir && targetIsAsRecorded
}

// isolateUnreadable rechecks each half of the deletes by itself, so that only
// those fail whose place in the source can't be read.
func (r *round) isolateUnreadable(ctx context.Context, deletes []*task, inTarget map[string]TargetEntry, cause error) (confirmed, copies []*task, err error) {
	if len(deletes) == 1 {
		deletes[0].setOutcome(applier.Fail(deletes[0].errorf("no proof that the source lacks it: %w", cause)))
		return nil, nil, nil
	}
	// The entries of one directory mostly fail together.
	slices.SortFunc(deletes, func(a, b *task) int { return cmp.Compare(files.Parent(a.path()), files.Parent(b.path())) })
	for half := range slices.Chunk(deletes, (len(deletes)+1)/2) {
		halfConfirmed, halfCopies, err := r.recheckSources(ctx, half, inTarget)
		if err != nil {
			return nil, nil, err
		}
		confirmed = append(confirmed, halfConfirmed...)
		copies = append(copies, halfCopies...)
	}
	return confirmed, copies, nil
}

// dropShadowed takes out of found the entries that an earlier source keeps from being copied.
func (r *round) dropShadowed(ctx context.Context, found map[string]SourceEntry, earlier []*source) error {
	for path := range found {
		shadowed, err := r.isShadowed(ctx, path, earlier)
		if err != nil {
			return err
		}
		if shadowed {
			delete(found, path)
		}
	}
	return nil
}

// isShadowed reports whether an earlier source has a file where path needs a
// directory. Where sources overlap, the first that has a name decides its type.
func (r *round) isShadowed(ctx context.Context, path string, earlier []*source) (bool, error) {
	undecided := slices.DeleteFunc(slices.Collect(files.Ancestors(path)), func(dir string) bool { return dir == files.Root })
	for _, source := range earlier {
		if !source.covers(path) {
			continue
		}
		found, err := r.copier.LookInSource(ctx, SourceQuery{From: source.from, Paths: undecided})
		if err != nil {
			return false, err
		}
		for _, entry := range found {
			if entry.Type != wire.Dir {
				return true, nil
			}
		}
		undecided = slices.DeleteFunc(undecided, func(dir string) bool { return found[dir].Path != "" })
	}
	return false, nil
}
