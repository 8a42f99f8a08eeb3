// Package live keeps comparing a finder.Job while its data is in use: in rounds for
// --follow and --until-quiet, from run to run for --state, and by a list for --recheck.
//
// Nothing that may differ is ever forgotten. From the moment that a feed names it
// until it has been seen equal, it is in the inbox (not looked at yet), in the ledger
// (reported, or not readable), or covered by a debt (its unit is to be compared).
package live

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
)

// ErrStopped says that a signal has ended plain following, as is normal, and that the last round is closed.
var ErrStopped = errors.New("stopped")

// Options say how long a job goes on.
type Options struct {
	// Quiet, if not 0, ends the following once the sides are equal and nothing has changed for so long.
	Quiet time.Duration
	// Timeout is how long that waits for differences that don't go away.
	Timeout time.Duration
	// StateFile, if set, is where a run leaves off for the next.
	StateFile string
	// JobName spells the operands and all the flags that say what is compared, without secrets. It binds the state file.
	JobName string
	// LogsRounds says that each round's figures are logged even without --verbose.
	LogsRounds bool
}

// A run is the state of a job that is being followed, or brought up to date. One goroutine does its rounds.
type run struct {
	job     finder.Job
	sink    *finder.Sink
	log     *slog.Logger
	options Options

	inbox   *inbox
	debts   *debts
	feeds   *feeds
	tracker *tracker
	state   *stateFile

	// lastFull is when the last whole comparison began. fullBegan is that of one whose failures are yet to be made up.
	lastFull, fullBegan time.Time
	// onlyChanges says that this run has not compared everything.
	onlyChanges bool
}

// Run compares what the state file says may differ, or everything, and goes on if the sink is Following.
// A round that rechecks items outlasts ctx, until abort ends.
func Run(ctx, abort context.Context, job finder.Job, sink *finder.Sink, log *slog.Logger, options Options) error {
	r := &run{job: job, sink: sink, log: log, options: options, debts: newDebts(), onlyChanges: true}
	r.inbox = newInbox(r.debts, sink.Warn)
	defer r.inbox.close()
	r.tracker = newTracker(job, sink, r.debts)
	defer r.tracker.ledger.close()
	sink.Track(r.tracker)
	defer func() { r.state.unlock() }()
	if err := r.resume(); err != nil {
		return err
	}
	var err error
	if r.feeds, err = openFeeds(ctx, job, r.inbox, sink.Warn); err != nil {
		return err
	}
	defer r.feeds.stop()
	if err := r.save(); err != nil { // a file that can't be written is to show now, and not after hours
		return err
	}

	var scope report.Scope
	if sink.Following() {
		scope, err = newFollower(r).follow(ctx, abort)
	} else {
		err = r.once(ctx)
	}
	scope.LastFull, scope.OnlyChanges = r.lastFull, r.onlyChanges
	sink.Scope(scope)
	saveErr := r.save()
	if errors.Is(err, ErrStopped) {
		return cmp.Or(saveErr, err)
	}
	return cmp.Or(err, saveErr)
}

// once compares what has changed up to now, in a stream without rounds.
func (r *run) once(ctx context.Context) error {
	if err := r.feeds.catchUp(ctx); err != nil {
		return err
	}
	r.feeds.stop()
	r.inbox.sweep(finder.Source, finder.Target)
	r.inbox.takeRedefined()
	if !r.debts.covers("") {
		if err := r.lookAtDefinitions(ctx); err != nil {
			return err
		}
	}
	for !r.inbox.empty() {
		changes := r.inbox.take()
		for item := range changes {
			if r.debts.covers(item.Unit) {
				delete(changes, item)
			}
		}
		if err := r.recheck(ctx, r.tracker.ledger.admit(changes)); err != nil {
			return err
		}
	}
	if err := r.compare(ctx, r.debts.take(func(debt) bool { return true })); err != nil {
		return err
	}
	return r.tracker.definitions.release(r.sink.Emit)
}

// compare pays these debts. What fails is owed again.
func (r *run) compare(ctx context.Context, taken map[string]debt) error {
	if len(taken) == 0 {
		return nil
	}
	began, units := time.Now(), unitsOf(taken)
	r.tracker.begin(&round{compares: taken})
	err := r.job.Compare(ctx, units)
	r.debts.pace(time.Since(began))
	if units == nil && err == nil {
		r.fullBegan, r.onlyChanges = began, false
	}
	return r.endRound(err)
}

func (r *run) recheck(ctx context.Context, asked lookList) error {
	if len(asked.items) == 0 {
		return nil
	}
	suspects := r.tracker.ledger.suspects(asked.items)
	next := &round{asked: asked.items, retries: asked.retries}
	if asked.onlyConfirms {
		next.putOff = r.inbox.lookAt
	}
	r.tracker.begin(next)
	return r.endRound(r.job.Recheck(ctx, suspects))
}

func (r *run) lookAtDefinitions(ctx context.Context) error {
	r.tracker.begin(&round{definitions: true})
	return r.endRound(r.job.Definitions(ctx))
}

// endRound returns the error with which the job has ended the round, unless a worse one follows.
func (r *run) endRound(jobErr error) error {
	if tooMany := r.tracker.round.tooMany; len(tooMany) > 0 {
		r.tracker.ledger.forgetCold(tooMany)
		r.inbox.forgetRepairs(tooMany)
	}
	err := r.tracker.end(jobErr)
	if !r.fullBegan.IsZero() && r.failure() == nil {
		r.lastFull, r.fullBegan = r.fullBegan, time.Time{}
	}
	return cmp.Or(err, jobErr)
}

// failure returns why something that is outstanding couldn't be compared, if that is so.
func (r *run) failure() error { return cmp.Or(r.debts.failure(), r.tracker.ledger.failure()) }

// backOff is the pause after so many tries: first, doubled each time, up to longest.
func backOff(tries int, first, longest time.Duration) time.Duration {
	const enoughDoublings = 16
	return min(first<<min(tries, enoughDoublings), longest)
}

// retryPause is how long a record gets to go in before it is printed again.
func retryPause(tries int) time.Duration { return backOff(tries, time.Second, time.Minute) }

// lookPause is the time between two looks at something that has not changed.
func lookPause(looks int) time.Duration { return backOff(looks, 250*time.Millisecond, 8*time.Second) }

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// earliest takes the zero time for "never".
func earliest(a, b time.Time) time.Time {
	if b.IsZero() || !a.IsZero() && a.Before(b) {
		return a
	}
	return b
}

// isDue reports whether a time has come. The zero time never does.
func isDue(at time.Time) bool { return !at.IsZero() && !at.After(time.Now()) }
