package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// remove carries out delete records. Each entry goes only if the target has it
// under real directories, and no source has it now.
func (t *Target) remove(ctx context.Context, tasks []*task) error {
	if tasks = holdAncestors(tasks, mayDeleteDir); len(tasks) == 0 {
		return nil
	}
	seen, err := t.survey(ctx, tasks)
	if err != nil {
		return err
	}
	tasks = slices.DeleteFunc(tasks, func(task *task) bool { return !seen.admit(t, task) })

	tasks, restored, err := t.spare(ctx, tasks, seen)
	if err != nil {
		return err
	}
	tasks, twins, err := t.findTwins(ctx, tasks, seen)
	if err != nil {
		return err
	}
	if tasks, err = t.removeTrees(ctx, tasks, seen); err != nil {
		return err
	}
	if err := t.unlink(ctx, holdAncestors(tasks, nil)); err != nil {
		return err
	}
	return t.copy(ctx, append(restored, twins...))
}

// mayDeleteDir allows for a record that was written by hand, without a type.
func mayDeleteDir(t *task) bool { return t.Type == wire.Dir || t.Type == "" }

// ancestors returns the directories above the tasks.
func ancestors(tasks []*task) map[string]bool {
	above := map[string]bool{}
	for _, task := range tasks {
		for dir := range files.Ancestors(task.path()) {
			if above[dir] {
				break
			}
			above[dir] = true
		}
	}
	return above
}

// holdAncestors puts off each task that is above another, unless exempt, which
// may be nil: a list of files can't both pass through a directory and remove it.
func holdAncestors(tasks []*task, exempt func(*task) bool) []*task {
	above := ancestors(tasks)
	return slices.DeleteFunc(tasks, func(task *task) bool {
		waits := above[task.path()] && (exempt == nil || !exempt(task))
		if waits {
			task.hold(errNotEmpty)
		}
		return waits
	})
}

var errNotEmpty = errors.New("the directory is not empty, and a delete removes only the entry that it names")

const noteGone = "already gone"

// spare splits off the tasks whose path a source has again. Those are copied instead.
func (t *Target) spare(ctx context.Context, tasks []*task, seen survey) (doomed, restored []*task, err error) {
	for from, s := range t.sources {
		paths := coveredPaths(s, tasks)
		if len(paths) == 0 {
			continue
		}
		found, err := t.present(ctx, s, paths)
		unsure, err := partial(err)
		if err != nil {
			return nil, nil, err
		}
		if unsure != nil && len(tasks) > 1 {
			return t.spareInHalves(ctx, tasks, restored, seen)
		}
		for path := range found {
			if hidden, err := t.hidden(ctx, path, t.sources[:from]); err != nil {
				return nil, nil, err
			} else if hidden {
				delete(found, path)
			}
		}
		tasks = slices.DeleteFunc(tasks, func(task *task) bool {
			if unsure != nil {
				task.settle(applier.Fail(task.errorf("no proof that the source lacks it: %w", unsure)))
				return true
			}
			item, has := found[task.path()]
			// A rule for directories alone may hide the source's entry and not the target's.
			isDir := seen.items[task.path()].Type == wire.Dir
			if !has || (item.Type == wire.Dir) != isDir && (task.Type == wire.Dir) == isDir {
				return false
			}
			t.Log.Warn(task.path() + " is in the source again, so it is copied, not deleted")
			task.Op, task.From = wire.Update, from
			task.settle(applier.Skip("back in the source"))
			restored = append(restored, task)
			return true
		})
	}
	return tasks, restored, nil
}

// spareInHalves keeps one unreadable place in a source from sinking the other deletes.
func (t *Target) spareInHalves(ctx context.Context, tasks, restored []*task, seen survey) (doomed, _ []*task, err error) {
	slices.SortFunc(tasks, func(a, b *task) int { return cmp.Compare(files.Parent(a.path()), files.Parent(b.path())) })
	for half := range slices.Chunk(tasks, (len(tasks)+1)/2) {
		d, r, err := t.spare(ctx, half, seen)
		if err != nil {
			return nil, nil, err
		}
		doomed, restored = append(doomed, d...), append(restored, r...)
	}
	return doomed, restored, nil
}

func coveredPaths(s *source, tasks []*task) []string {
	var paths []string
	for _, task := range tasks {
		if s.covers(task.path()) {
			paths = append(paths, task.path())
		}
	}
	return paths
}

func (t *Target) unlink(ctx context.Context, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	frame, err := t.newSkeleton(taskPaths(tasks))
	if err != nil {
		return err
	}
	defer frame.close()
	// Noted first: a run that breaks off may have changed the directories too.
	for _, task := range tasks {
		if err := t.touched.addAbove(task.path()); err != nil {
			return err
		}
	}
	items, err := t.itemize(ctx, frame.call(taskPaths(tasks), "--existing", "--ignore-existing"))
	failure, err := partial(err)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		item, printed := items[task.path()]
		switch {
		case printed && item.Event == rsync.NotEmpty:
			task.hold(errNotEmpty)
		case printed && item.Type == wire.Dir:
			if err := t.touched.addRemoved(task.path()); err != nil {
				return err
			}
		case printed:
		case failure != nil:
			t.blame(task, failure)
		default:
			task.settle(applier.Skip(noteGone))
		}
	}
	return nil
}

func taskPaths(tasks []*task) []string {
	paths := make([]string, len(tasks))
	for i, task := range tasks {
		paths[i] = task.path()
	}
	return paths
}

// explain adds to an error that an rsync without a working --delete-missing-args gives.
func explain(err error) error {
	if exit, ok := errors.AsType[*rsync.ExitError](err); ok && !exit.Partial() && exit.Has("delete-missing-args", "invalid file mode 00") {
		return applier.Permanent(fmt.Errorf("deleting needs rsync's --delete-missing-args on both sides, "+
			"which openrsync and rsync before 3.1 lack and rsync 3.4.3 breaks; install another version: %w", err))
	}
	return err
}
