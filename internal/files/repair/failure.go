package repair

import (
	"errors"
	"fmt"
	"syscall"

	"syncpipe/internal/applier"
)

// ErrTargetFull ends a run, since every later copy would fail too.
var ErrTargetFull = errors.New("the target is full; make room, and run the pipeline again")

// checkSpace returns ErrTargetFull if any copy has failed for lack of space.
func checkSpace(results []Result) error {
	for _, result := range results {
		if errno := result.Failure.Errno; errno == syscall.ENOSPC || errno == syscall.EDQUOT {
			return fmt.Errorf("%w: %w", ErrTargetFull, result.Failure.Err)
		}
	}
	return nil
}

// handleFailure decides whether a task that has failed is tried again now, later or never.
func (r *round) handleFailure(task *task, failure Failure) {
	// A batch that deletes makes a read-only directory writable and then
	// read-only again, perhaps while another writes there. Late batches run alone.
	deniedByAnotherBatch := failure.Errno == syscall.EACCES && !failure.InSource && !task.late
	switch {
	case task.afterDelete:
		task.setOutcome(applier.Fail(task.errorf("its other spelling has been deleted, so run the pipeline again: %w", failure.Err)))
	case mayPass(failure.Errno):
		task.setOutcome(applier.Retry(task.errorf("%w", failure.Err)))
	case deniedByAnotherBatch:
		r.deniedWarning.Do(func() { r.options.Log.Warn(failure.Err.Error() + "; such records are tried again at the end") })
		task.hold(failure.Err)
	default:
		task.setOutcome(applier.Fail(task.errorf("%w", failure.Err)))
	}
}

// mayPass reports whether a failure is worth another try in a moment.
func mayPass(errno syscall.Errno) bool {
	switch errno {
	case 0, syscall.EIO:
		return true // the cause is unknown, or the storage has faltered
	case syscall.ENOENT, syscall.EEXIST, syscall.ENOTDIR, syscall.EISDIR:
		return true // two batches that turn one file into a directory get in each other's way
	default:
		return false
	}
}
