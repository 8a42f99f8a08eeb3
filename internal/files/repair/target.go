// Package repair decides what a file record does to the target.
//
// A Copier does the work. Batches that run at the same time share directories,
// so their modes and times are set last, by Settle. A kill at any moment leaves
// only differences that the next scan finds.
package repair

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/wire"
)

// Options say what is repaired.
type Options struct {
	Job *files.Job
	// Asked is what the RSYNC-OPTIONS ask for.
	Asked rsyncopts.Parsed
	// Rules are the filter rules among them.
	Rules filter.Rules
	// Changes takes a line for each change, under --itemize-changes.
	Changes io.Writer
	// AllowEmptySource lets deletes go ahead though a source holds nothing.
	AllowEmptySource bool
	// Workers is how many calls of the Copier Settle may make at a time.
	Workers int
	Log     *slog.Logger
}

// A Target is a file tree under repair.
type Target struct {
	round    *round
	mismatch *mismatch
	// vanishedRounds and lastWarning keep settleFollowed from repeating itself.
	vanishedRounds int
	lastWarning    string
}

// New returns a Target. It touches neither side yet.
func New(copier Copier, options Options) *Target {
	return &Target{round: newRound(copier, options), mismatch: newMismatch(options)}
}

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	r := t.round
	r.noteFollowing(batch)
	if err := r.findSources(ctx); r.sourceIsAway(err) {
		return slices.Repeat([]applier.Outcome{applier.Fail(err)}, len(batch.Records)), nil
	} else if err != nil {
		return nil, classify(err)
	}
	outcomes := make([]applier.Outcome, len(batch.Records))
	tasks, err := r.withoutExcluded(ctx, r.readBatch(batch, outcomes))
	if err != nil {
		return nil, classify(err)
	}
	var copies, deletes []*task
	for _, task := range tasks {
		switch {
		case task.record.Op != wire.Delete:
			t.mismatch.check(task)
			copies = append(copies, task)
		case task.record.Type == wire.Dir && !batch.Late:
			task.hold(errors.New("directories are deleted last, and the run ended first"))
		default:
			deletes = append(deletes, task)
		}
	}
	// Copies go first, so that a renamed file is in the target at all times.
	if err := r.copy(ctx, copies); err != nil {
		return nil, classify(err)
	}
	if err := r.remove(ctx, deletes); r.sourceIsAway(err) {
		failAll(deletes, err)
	} else if err != nil {
		return nil, classify(err)
	}
	return outcomes, nil
}

// Settle implements applier.Target. After an error the round stays open, so
// that another try still knows which directories to set.
func (t *Target) Settle(ctx context.Context) error {
	if t.round.following.Load() {
		return t.settleFollowed(ctx)
	}
	t.round.strayLinks.warn(t.round.options.Job.Target, t.round.options.Log)
	if err := t.round.checkVanished(ctx); err != nil {
		return classify(err)
	}
	if err := t.round.setDirs(ctx); err != nil {
		return classify(err)
	}
	t.round = t.round.next()
	return nil
}

// classify marks the errors that another try won't cure.
func classify(err error) error {
	if err == nil || isTransient(err) {
		return err
	}
	return applier.Permanent(err)
}

func isTransient(err error) bool {
	cause, ok := errors.AsType[CopierError](err)
	return ok && cause.Transient()
}
