package repair

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

var errNotEmpty = errors.New("the directory is not empty, and a delete removes only the entry that it names")

const noteGone = "already gone"

// remove carries out delete records. Each entry goes only if the target has it
// under real directories, and no source has it now.
func (r *round) remove(ctx context.Context, deletes []*task) error {
	deletes = holdFilesAboveOthers(deletes)
	if len(deletes) == 0 {
		return nil
	}
	paths := pathsOf(deletes)
	asked := slices.Clone(paths)
	for _, task := range deletes {
		asked = append(asked, respellings(task.path())...)
	}
	inTarget, err := r.copier.LookInTarget(ctx, asked)
	if err != nil {
		return err
	}
	deletes, owed := r.owedCopies.resume(deletes, inTarget)
	deletes = r.keepRemovable(deletes, inTarget)

	deletes, backInSource, err := r.recheckSources(ctx, deletes, inTarget)
	if err != nil {
		return err
	}
	deletes, respelled, err := r.guardOtherSpellings(ctx, deletes, inTarget)
	if err != nil {
		return err
	}
	if err := r.removeEntries(ctx, deletes, inTarget); err != nil {
		return err
	}
	if err := r.copy(ctx, slices.Concat(backInSource, respelled, owed)); err != nil {
		return err
	}
	r.owedCopies.settle(paths)
	return nil
}

// holdFilesAboveOthers puts off each delete whose record says that it is no
// directory, though another delete lies below it. It returns the rest.
func holdFilesAboveOthers(deletes []*task) []*task {
	above := files.AllAncestors(pathsOf(deletes))
	var rest []*task
	for _, task := range deletes {
		// A record that was written by hand may have no type.
		mayBeDir := task.record.Type == wire.Dir || task.record.Type == ""
		if above[task.path()] && !mayBeDir {
			task.hold(errNotEmpty)
		} else {
			rest = append(rest, task)
		}
	}
	return rest
}

// keepRemovable returns the deletes that have something to remove now, and gives the others their outcome.
func (r *round) keepRemovable(deletes []*task, inTarget map[string]TargetEntry) []*task {
	var removable []*task
	for _, task := range deletes {
		entry := inTarget[task.path()]
		switch {
		case entry.State == Absent:
			task.setOutcome(applier.Skip(noteGone))
		case entry.State == Unreadable:
			r.handleFailure(task, entry.Failure)
		case entry.State == AskAgain, entry.NotEmpty && !task.late:
			task.hold(errNotEmpty)
		default:
			removable = append(removable, task)
		}
	}
	return removable
}

func (r *round) removeEntries(ctx context.Context, deletes []*task, inTarget map[string]TargetEntry) error {
	if len(deletes) == 0 {
		return nil
	}
	removals := make([]Removal, len(deletes))
	for i, task := range deletes {
		removals[i] = Removal{Path: task.path(), IsDir: inTarget[task.path()].IsDir}
		// Noted first, because a call that breaks off may have changed the directory too.
		if err := r.changedDirs.add(files.Parent(task.path())); err != nil {
			return err
		}
	}
	results, err := r.copier.Remove(ctx, removals)
	if err != nil {
		return err
	}
	var removed []*task
	for i, task := range deletes {
		if results[i].Status == Done {
			removed = append(removed, task)
		}
		switch result := results[i]; {
		case result.Status == DirNotEmpty && r.keptDirs.has(task.path()):
			task.setOutcome(applier.Skip(noteProtected))
		case result.Status == DirNotEmpty:
			task.hold(errNotEmpty)
		case result.Status == Failed:
			r.handleFailure(task, result.Failure)
		case result.Status == Missing:
			task.setOutcome(applier.Skip(noteGone))
		case removals[i].IsDir:
			if err := r.changedDirs.markRemoved(task.path()); err != nil {
				return err
			}
		case r.options.Asked.Options.BacksUpInPlace():
			r.keptDirs.addAbove(task.path())
		}
	}
	return r.listChanges(removed)
}
