package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/wire"
)

// A copyKind is what the entries of one CopyRequest have in common.
type copyKind struct {
	from                  int
	checksum, nanoseconds bool
	extras                Extras
}

// copy carries out create and update records.
func (r *round) copy(ctx context.Context, tasks []*task) error {
	byKind := map[copyKind][]*task{}
	for _, task := range tasks {
		kind := copyKind{
			from:        task.record.From,
			checksum:    r.options.Asked.Criteria.Checksum || slices.Contains(task.record.Why, wire.WhyChecksum),
			nanoseconds: slices.Contains(task.record.Why, wire.WhyNanoseconds),
			extras:      extrasOf(task.record),
		}
		if task.afterDelete { // a delete doesn't name the finder's options
			kind.extras = r.extras.get()
		}
		byKind[kind] = append(byKind[kind], task)
	}
	for kind, tasks := range byKind {
		if err := r.copyOneKind(ctx, kind, tasks); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) copyOneKind(ctx context.Context, kind copyKind, tasks []*task) error {
	r.sources[kind.from].copiedFrom.Store(true)
	if kind.nanoseconds {
		r.nanoseconds.Store(true)
	}
	r.extras.add(kind.extras)
	request := CopyRequest{From: kind.from, Checksum: kind.checksum, Nanoseconds: kind.nanoseconds, Also: kind.extras, LoneFile: r.isLoneFile()}
	request.Following = r.following.Load()
	for _, task := range tasks {
		request.Entries = append(request.Entries, CopyEntry{Paths: task.paths, Type: task.record.Type})
	}
	results, err := r.copyAloneIfFirst(ctx, request, tasks)
	if err == nil && results == nil {
		results, err = r.copyBesideOthers(ctx, request, tasks)
	}
	if err != nil {
		return err
	}
	var changed []*task
	for i, task := range tasks {
		r.noteCopy(task, results[i])
		if results[i].Status == Done {
			changed = append(changed, task)
		}
	}
	return cmp.Or(r.listChanges(changed), checkSpace(results))
}

func (r *round) copyBesideOthers(ctx context.Context, request CopyRequest, tasks []*task) ([]Result, error) {
	if err := r.makeRoot(ctx); err != nil {
		return nil, err
	}
	report, err := r.copier.Copy(ctx, request)
	r.strayLinks.note(r.sources[request.From].operand, tasks, report)
	return report.Results, cmp.Or(r.changedDirs.addAll(report.ChangedDirs), err)
}

// noteCopy turns the result of a copy into the task's outcome.
func (r *round) noteCopy(task *task, result Result) {
	switch result.Status {
	case Done:
	case Missing:
		task.setOutcome(applier.Skip("vanished"))
		if r.following.Load() {
			task.setOutcome(applier.Skip("vanished or changed again"))
		}
		r.anyVanished.Store(true)
		return
	case Unchanged:
		// A record says that its entry differed. A bare path makes no such claim, and isn't counted as a change.
		if isBarePath := task.record.Type == ""; isBarePath {
			task.setOutcome(applier.Skip("the same already"))
		}
	case PassedOver:
		task.setOutcome(applier.Skip("vanished or passed over"))
	case UnsupportedType:
		task.setOutcome(applier.Skip("skipped for their type"))
	case DirNotEmpty:
		task.hold(errors.New("a directory that isn't empty stands in its place; only deletes, under --delete, can empty it"))
	case Failed:
		r.handleFailure(task, result.Failure)
	}
	// Even a mistyped source has a top directory, so finding that proves nothing.
	source := r.sources[task.record.From]
	isTopDir := source.hasDir && task.path() == source.operand.Top
	if !isTopDir {
		r.operandsFit.Store(true)
	}
}
