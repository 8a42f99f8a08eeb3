package repair

import (
	"context"
	"errors"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// A finder that follows looks again at all that it has reported. So in its rounds, what
// only shows that the source is changing is no reason to end the run, or to warn.

// vanishedRoundsToWarn is after how many rounds in which no path was in the source that looks like a mistake.
const vanishedRoundsToWarn = 5

// noteFollowing tells from a batch whether the finder follows.
func (r *round) noteFollowing(batch applier.Batch) {
	if len(batch.Records) == 0 || r.following.Load() {
		return
	}
	if number, _ := new(wire.RoundReader).Read(batch.Records[0].Raw); number > 0 {
		r.following.Store(true)
	}
}

// sourceIsAway reports whether an error may only mean that a source is being replaced or mounted again.
func (r *round) sourceIsAway(err error) bool {
	_, isMissing := errors.AsType[missingSource](err)
	return r.following.Load() && !isTransient(err) && (isMissing && r.sourcesSeen.Load() || errors.Is(err, files.ErrEmptySource))
}

// A missingSource is an operand that can't be found.
type missingSource struct{ error }

func (e missingSource) Unwrap() error { return e.error }

func failAll(tasks []*task, err error) {
	for _, task := range tasks {
		task.setOutcome(applier.Fail(task.errorf("%w", err)))
	}
}

// settleFollowed is Settle in a round of a finder that follows.
func (t *Target) settleFollowed(ctx context.Context) error {
	r := t.round
	if r.anyVanished.Load() && !r.operandsFit.Load() {
		t.vanishedRounds++
		if t.vanishedRounds == vanishedRoundsToWarn {
			r.options.Log.Warn("none of the paths so far was in the source; unless they were short-lived, SRC is not the same as the finder's")
		}
	}
	err := r.setDirs(ctx)
	if isTransient(err) || err != nil && ctx.Err() != nil {
		return classify(err)
	}
	if err != nil && err.Error() != t.lastWarning {
		t.lastWarning = err.Error()
		r.options.Log.Warn(t.lastWarning + "; the finder will report what still differs")
	}
	t.round = r.next()
	return nil
}
