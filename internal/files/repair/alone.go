package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Other batches wait while one is copied alone, so only a small one is.
const (
	maxEntriesAlone = 100
	maxBytesAlone   = 4 << 20
)

// copyAloneIfFirst copies a round's first batch in one call, if it is small. It
// is often the only one, and then the round needs no other call.
//
// It returns no results if the request has yet to be copied in the ordinary way.
func (r *round) copyAloneIfFirst(ctx context.Context, request CopyRequest, tasks []*task) ([]Result, error) {
	copier, isOneStep := r.copier.(OneStepCopier)
	// Among several sources, it takes Settle to say whose a directory is.
	if !isOneStep || !copier.CanCopyAlone() || request.LoneFile || len(r.sources) > 1 || !areSmall(tasks) {
		return nil, nil
	}
	r.preparing.Lock()
	defer r.preparing.Unlock()
	if r.rootMade || r.triedAlone {
		return nil, nil
	}
	r.triedAlone = true
	report, err := copier.CopyAlone(ctx, request)
	isUnfinished := func(result Result) bool { return result.Status != Done && result.Status != Unchanged }
	if err == nil && !slices.ContainsFunc(report.Results, isUnfinished) {
		r.rootMade = true
		return report.Results, nil
	}
	if isTransient(err) {
		return nil, fmt.Errorf("cannot copy %s to %s: %w", r.sources[0].operand, r.options.Job.Target, err)
	}
	// If the target can't be made, that says best what is wrong.
	if err := r.makeRootLocked(ctx); err != nil {
		return nil, err
	}
	return report.Results, cmp.Or(r.changedDirs.addAll(report.ChangedDirs), err)
}

func areSmall(tasks []*task) bool {
	var bytes int64
	for _, task := range tasks {
		if isBarePath := task.record.Type == ""; isBarePath {
			return false // its size isn't known
		}
		bytes += min(task.record.Size, maxBytesAlone+1)
	}
	return len(tasks) <= maxEntriesAlone && bytes <= maxBytesAlone
}
