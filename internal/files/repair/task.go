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
	record wire.File
	paths  []string // its path and hard links, cleaned
	// late says that the record was held, and that no other batch is running.
	late bool
	// afterDelete marks the copy of a file whose other spelling has been deleted.
	afterDelete bool
	// outcome is its place among the batch's. If it is never set, the record counts as applied.
	outcome *applier.Outcome
}

func (t *task) path() string { return t.paths[0] }

func (t *task) setOutcome(outcome applier.Outcome) { *t.outcome = outcome }

func (t *task) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.path(), fmt.Errorf(format, args...))
}

// Held records come back in the order of these ranks. Deletes go first, which
// empties the directories that stand in the way of copies. They all share one
// rank, so that one batch can take a tree of any depth.
const (
	rankDelete = iota
	rankCopy
)

// hold puts the task off until the input has ended. If it never succeeds, it fails with reason.
func (t *task) hold(reason error) {
	rank := uint32(rankCopy)
	if t.record.Op == wire.Delete {
		rank = rankDelete
	}
	t.setOutcome(applier.Hold(rank, t.errorf("%w", reason)))
}

// readBatch returns a task for each record that is fit to apply, and fails the others.
func (r *round) readBatch(batch applier.Batch, outcomes []applier.Outcome) []*task {
	tasks := make([]*task, 0, len(batch.Records))
	for i, raw := range batch.Records {
		record, err := raw.File()
		var paths []string
		if err == nil {
			paths, err = r.checkedPaths(record)
		}
		if err != nil {
			outcomes[i] = applier.Fail(err)
			continue
		}
		tasks = append(tasks, &task{record: record, paths: paths, late: batch.Late, outcome: &outcomes[i]})
	}
	return tasks
}

// checkedPaths returns a record's paths, cleaned, or an error if one is not among what the operands name.
func (r *round) checkedPaths(record wire.File) ([]string, error) {
	if record.From < 0 || record.From >= len(r.sources) {
		return nil, fmt.Errorf("%s: the record is from source %d, counted from 0, but there is no such SRC", record.Path, record.From)
	}
	if record.Op == wire.Delete && len(record.Links) > 0 {
		return nil, fmt.Errorf("%s: a delete names one path, and can't have links", record.Path)
	}
	paths := record.Paths()
	for i, spelled := range paths {
		path, err := files.CleanPath(spelled)
		if err == nil {
			err = r.checkScope(record, path)
		}
		if err != nil && spelled != "" {
			err = fmt.Errorf("%s: %w", spelled, err)
		}
		if err != nil {
			return nil, err
		}
		paths[i] = path
	}
	return paths, nil
}

func (r *round) checkScope(record wire.File, path string) error {
	own := r.sources[record.From]
	covered := own.covers(path)
	if record.Op == wire.Delete { // a delete comes from no source in particular
		covered = slices.ContainsFunc(r.sources, func(s *source) bool { return s.covers(path) })
	}
	offLimits := slices.ContainsFunc(r.options.Job.OffLimits, func(inner string) bool { return files.Within(path, inner) })
	switch {
	case record.Op == wire.Delete && path == files.Root:
		return errors.New("the target itself is never deleted")
	case !covered:
		return fmt.Errorf("not a path that %s has in the target; SRC must be the same as the finder's, trailing slash included", own.operand)
	case offLimits:
		return errors.New("one operand lies inside the other here, so the path is left alone")
	}
	return nil
}

func pathsOf(tasks []*task) []string {
	paths := make([]string, len(tasks))
	for i, task := range tasks {
		paths[i] = task.path()
	}
	return paths
}
