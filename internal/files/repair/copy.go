package repair

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// A copyKind is what the tasks of one rsync run have in common.
type copyKind struct {
	from int
	// Without these rsync would skip the file, for its size and second agree.
	checksum, nanoseconds bool
}

func (t *Target) copy(ctx context.Context, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	if err := t.makeRoot(ctx); err != nil {
		return err
	}
	runs := map[copyKind][]*task{}
	for _, task := range tasks {
		kind := copyKind{task.From, slices.Contains(task.Why, wire.WhyChecksum), slices.Contains(task.Why, wire.WhyNanoseconds)}
		runs[kind] = append(runs[kind], task)
		if task.Type == "" && t.options.Has("hard-links") {
			t.unlinked.Do(func() {
				t.Log.Warn("a bare path doesn't name its hard links, so -H keeps only those within one batch; use the records of find-diff -H")
			})
		}
	}
	for kind, tasks := range runs {
		if err := t.copyRun(ctx, kind, tasks); err != nil {
			return err
		}
	}
	return nil
}

// copyCall returns the run that copies tasks.
func (t *Target) copyCall(kind copyKind, tasks []*task) rsync.Call {
	var paths []string
	for _, task := range tasks {
		paths = append(paths, task.paths...)
	}
	args := append(slices.Clone(t.args), "--chmod=Du+rwx", "--omit-dir-times")
	if len(paths) > len(tasks) {
		args = append(args, "--hard-links")
	}
	if kind.checksum {
		args = append(args, "--checksum")
	}
	if kind.nanoseconds {
		args = append(args, "--modify-window=-1")
		t.nanoseconds.Store(true)
	}
	s := t.sources[kind.from]
	call := rsync.Call{Args: args, To: t.Job.Target.Dir()}
	if t.loneFile() {
		call.To = t.Job.Target
	}
	return call.ListFrom(s.Source, paths)
}

// itemize runs a call and returns what it printed, by path.
func (t *Target) itemize(ctx context.Context, call rsync.Call) (map[string]rsync.Item, error) {
	items := map[string]rsync.Item{}
	call.Item = func(item rsync.Item) error {
		items[item.Path] = item
		return nil
	}
	return items, rsync.IgnoreVanished(t.client.Run(ctx, call))
}

// partial splits a run's error into trouble with some files, and all other.
func partial(err error) (*rsync.ExitError, error) {
	if exit, ok := errors.AsType[*rsync.ExitError](err); ok && exit.Partial() {
		return exit, nil
	}
	return nil, err
}

func (t *Target) copyRun(ctx context.Context, kind copyKind, tasks []*task) error {
	s := t.sources[kind.from]
	s.copied.Store(true)
	behindLink := t.behindLink(s)
	tasks = slices.DeleteFunc(tasks, func(task *task) bool {
		if task.paths = slices.DeleteFunc(task.paths, behindLink); len(task.paths) == 0 {
			t.vanish(task)
		}
		return len(task.paths) == 0
	})
	if len(tasks) == 0 {
		return nil
	}
	call := t.copyCall(kind, tasks)
	items, err := t.itemize(ctx, call)
	if err := t.touched.addCopied(tasks, items); err != nil {
		return err
	}
	failure, err := partial(err)
	if err != nil {
		return err
	}
	var unreadable *rsync.ExitError
	if failure != nil {
		if err := t.removeLeftovers(ctx, leftovers(failure, tasks)); err != nil {
			return err
		}
		// Its messages name temporary files and whole directories; a dry run
		// says exactly what is still to do.
		call.Args = append(call.Args, "--dry-run")
		items, err = t.itemize(ctx, call)
		if unreadable, err = partial(err); err != nil {
			return err
		}
	}
	for _, task := range tasks {
		listed, pending, blocked := 0, false, false
		for _, path := range task.paths {
			if item, ok := items[path]; ok {
				listed++
				pending = pending || item.Changed()
				blocked = blocked || item.Event == rsync.NotEmpty
			}
		}
		switch {
		case blocked:
			task.hold(errors.New("a directory that isn't empty stands in its place; only deletes, under --delete, can empty it"))
		case failure != nil && pending, listed < len(task.paths) && mayHide(unreadable):
			t.blame(task, failure)
		case items[task.path()].Event == rsync.Unsupported:
			task.settle(applier.Skip("skipped for their type"))
		case listed == 0 && len(t.options.Only(passesOver)) > 0:
			task.settle(applier.Skip("vanished or passed over"))
		case listed == 0:
			t.vanish(task)
			continue
		case task.Type == "" && failure == nil && !pending && items[task.path()].Type != wire.Dir:
			task.settle(applier.Skip("the same already"))
		}
		// Any source has its own top, so that says nothing of a mistyped one.
		if task.path() != s.Top || !s.hasDir {
			t.listed.Add(1)
		}
	}
	return nil
}

func (t *Target) vanish(task *task) {
	task.settle(applier.Skip("vanished"))
	t.vanished.Add(1)
}

// mayHide reports whether a dry run's trouble may have kept it from listing a
// file. A directory in another file's way doesn't.
func mayHide(trouble *rsync.ExitError) bool {
	return trouble != nil && (len(trouble.Problems) == 0 || slices.ContainsFunc(trouble.Problems, func(m rsync.Message) bool {
		_, inTheWay := m.InTheWay()
		return !inTheWay
	}))
}
