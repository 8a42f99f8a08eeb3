package repair

import (
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// A task is a record on its way through a batch.
type task struct {
	wire.File
	paths   []string // its path and links, cleaned
	late    bool
	outcome *applier.Outcome
}

func (t *task) path() string { return t.paths[0] }

func (t *task) settle(outcome applier.Outcome) { *t.outcome = outcome }

func (t *task) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.path(), fmt.Errorf(format, args...))
}

// The ranks of held tasks. All deletes share one, so that a batch takes a tree
// of any depth. A directory whose contents come in a later batch is held again.
const (
	rankDelete = iota
	rankCopy
)

// hold puts the task off until the input has ended. Deletes then go first,
// which empties the directories that stand in the way of copies.
func (t *task) hold(reason error) {
	rank := uint32(rankCopy)
	if t.Op == wire.Delete {
		rank = rankDelete
	}
	t.settle(applier.Hold(rank, t.errorf("%w", reason)))
}

// tasks reads a batch, and fails the records that are not fit to apply.
func (t *Target) tasks(batch applier.Batch, outcomes []applier.Outcome) []*task {
	tasks := make([]*task, 0, len(batch.Records))
	for i, rec := range batch.Records {
		f, err := rec.File()
		next := &task{File: f, paths: f.Paths(), late: batch.Late, outcome: &outcomes[i]}
		if err == nil {
			err = t.check(next)
		}
		if err != nil {
			next.settle(applier.Fail(err))
			continue
		}
		tasks = append(tasks, next)
	}
	return tasks
}

// check cleans a task's paths, and keeps them to what the operands name.
func (t *Target) check(task *task) error {
	if task.From < 0 || task.From >= len(t.sources) {
		return fmt.Errorf("%s: the record is from source %d, counted from 0, but there is no such SRC", task.Path, task.From)
	}
	if task.Op == wire.Delete && len(task.Links) > 0 {
		return fmt.Errorf("%s: a delete names one path, and can't have links", task.Path)
	}
	for i, spelled := range task.paths {
		path, err := files.CleanPath(spelled)
		if err == nil {
			err = t.checkScope(task, path)
		}
		if err != nil && spelled != "" {
			err = fmt.Errorf("%s: %w", spelled, err)
		}
		if err != nil {
			return err
		}
		task.paths[i] = path
	}
	return nil
}

func (t *Target) checkScope(task *task, path string) error {
	covered := t.sources[task.From].covers(path)
	if task.Op == wire.Delete {
		covered = slices.ContainsFunc(t.sources, func(s *source) bool { return s.covers(path) })
	}
	switch {
	case task.Op == wire.Delete && path == files.Root:
		return errors.New("the target itself is never deleted")
	case !covered:
		return fmt.Errorf("not a path that %s has in the target; SRC must be the same as the finder's, trailing slash included", t.sources[task.From])
	case slices.ContainsFunc(t.Job.OffLimits, func(inner string) bool { return files.Within(path, inner) }):
		return errors.New("one operand lies inside the other here, so the path is left alone")
	}
	return nil
}
