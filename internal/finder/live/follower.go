package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"syncpipe/internal/batcher"
	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

const (
	// gathering is the least time from one pass to the next, in which changes add up to a round.
	gathering = 50 * time.Millisecond
	// leastSweepPause is the shortest break between two comparisons of what no feed sees.
	leastSweepPause = time.Second
	// targetSweepRest makes the rest longer where only the target needs the sweeps, during which the source's changes wait.
	targetSweepRest = 10
	// saveEvery is how often the state file is brought up to date.
	saveEvery = time.Second
	// finishingTime bounds the round that a signal lets finish, which may be waiting for a server.
	finishingTime = 10 * time.Second
)

// A follower decides what the next round does, and when the following ends.
type follower struct {
	run     *run
	tracker *tracker
	monitor *monitor
	began   time.Time
	// started says that the first pass has been made, which as a rule is the full comparison.
	started bool

	// trouble is why the last pass failed. No other starts before retryAt.
	trouble  error
	troubles int
	retryAt  time.Time
	// failure is why something could not be compared as of the last pass.
	failure error

	// sweptAt is when all that no feed sees was last put up for comparison, and nextSweep when it is again.
	sweptAt, nextSweep time.Time
	// finalSince is the quiet time's start for which the objects that act on the copy were let through.
	finalSince time.Time
	// lastLook is the progress after which everything has had a last look before giving up.
	lastLook time.Time
	savedAt  time.Time
	// gatheringSince is the end of the last round that has taken the source's changes, and printed something.
	gatheringSince time.Time
}

func newFollower(r *run) *follower {
	now := time.Now()
	return &follower{run: r, tracker: r.tracker, monitor: newMonitor(r), began: now, savedAt: now, gatheringSince: now}
}

func (f *follower) follow(ctx, abort context.Context) (report.Scope, error) {
	f.sweep()
	err := f.loop(ctx, abort)
	scope := report.Scope{Followed: true, Outstanding: f.monitor.measure().outstanding}
	scope.Unseen = f.run.inbox.figures().waiting + f.run.debts.untried()
	if err == nil {
		scope.Quiet = f.run.options.Quiet
	}
	if _, bySignal := errors.AsType[batcher.Interruption](err); bySignal && f.started && f.run.options.Quiet == 0 {
		err = ErrStopped
		// A comparison that the signal has cut short is only one that is yet to be made.
		if f.failure != nil {
			err = fmt.Errorf("not everything was compared: %w", f.failure)
		}
	}
	scope.Rounds = f.tracker.number - 1
	if (err == nil || errors.Is(err, ErrStopped)) && scope.Outstanding == 0 {
		err = cmp.Or(f.tracker.closeRound(wire.RoundEnd{Confirmed: true}), err)
	}
	if withheld := f.tracker.definitions.withheld; len(withheld) > 0 {
		f.run.sink.Warn(fmt.Sprintf("%s that would act on the copy left for the end, such as %s; --until-quiet, or a run that doesn't follow, brings them",
			report.Plural(int64(len(withheld)), "object", "objects"), nameOf(withheld[0]).label))
	}
	return scope, err
}

// loop returns nil when the sides are equal and quiet.
func (f *follower) loop(ctx, abort context.Context) error {
	for {
		passBegan := time.Now()
		if err := f.tryPass(ctx, abort); err != nil {
			return err
		}
		if ends, err := f.verdict(ctx); ends || err != nil {
			return err
		}
		if err := f.saveNowAndThen(); err != nil {
			return err
		}
		if err := f.wait(ctx, passBegan); err != nil {
			return err
		}
	}
}

// tryPass returns only the errors that end the run.
func (f *follower) tryPass(ctx, abort context.Context) error {
	if down := f.run.feeds.down(); finder.IsFatal(down) {
		return down
	}
	if f.trouble != nil && !isDue(f.retryAt) {
		return nil
	}
	err := f.pass(ctx, abort)
	if firstToFail := f.failure == nil && cmp.Or(err, f.run.failure()) != nil; firstToFail && f.started {
		awaitLateSignal(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if finder.IsFatal(err) {
		return err
	}
	f.noteTrouble(err)
	f.failure = f.run.failure()
	if !f.started {
		f.started = true
		f.run.sink.Repeating()
		f.monitor.start()
	}
	f.monitor.update()
	if f.tracker.number == 1 { // the later stages are to know that they follow, even if nothing differs
		return f.tracker.closeRound(wire.RoundEnd{Incomplete: f.failure != nil})
	}
	return nil
}

// awaitLateSignal waits a moment for a signal that would explain a failure. Ctrl-C ends ssh too, and that may be noticed first.
func awaitLateSignal(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(200 * time.Millisecond):
	}
}

func (f *follower) noteTrouble(err error) {
	f.trouble = err
	if err == nil {
		f.troubles = 0
		return
	}
	f.run.sink.Warn(err.Error() + "; trying again")
	f.retryAt = time.Now().Add(backOff(f.troubles, 200*time.Millisecond, 5*time.Second))
	f.troubles++
}

// pass does each kind of round that is due, so that none starves the others.
func (f *follower) pass(ctx, abort context.Context) error {
	if f.tracker.definitions.final && f.quietSince().After(f.finalSince) {
		f.leaveFinal()
	}
	if isDue(f.nextSweep) {
		f.sweepAgain()
	}
	defer f.planSweep(time.Now())

	// One kind of round that keeps failing must not hold up the others.
	var failures []error
	for _, step := range []func(context.Context) error{f.lookAtDefinitions, f.payDebts, func(ctx context.Context) error {
		return f.recheck(ctx, abort)
	}} {
		err := step(ctx)
		if finder.IsFatal(err) || ctx.Err() != nil {
			return err
		}
		failures = append(failures, err)
	}
	return cmp.Or(failures...)
}

func (f *follower) lookAtDefinitions(ctx context.Context) error {
	resumes := !f.started && !f.run.debts.covers("")
	if f.run.inbox.takeRedefined() || resumes || isDue(f.tracker.definitions.nextLook) {
		return f.run.lookAtDefinitions(ctx)
	}
	return nil
}

func (f *follower) payDebts(ctx context.Context) error {
	r := f.run
	if !isDue(f.nextDebt()) {
		return nil
	}
	// What the feeds say up to now is covered. If one is down, its news only costs some looks later.
	_ = r.feeds.catchUp(ctx)
	waits := f.debtWaits()
	taken := r.debts.take(func(owed debt) bool { return isDue(owed.due) && !waits(owed) })
	if len(taken) > 0 {
		// The comparison says nothing of an item that looks equal while a record for it is on its way.
		f.tracker.ledger.lookSoon(unitsOf(taken))
	}
	return r.compare(ctx, taken)
}

// debtWaits returns a test of whether a unit's many records may still be on their way, or its changes waiting.
func (f *follower) debtWaits() func(debt) bool {
	untried, overflowing := f.tracker.ledger.figures().firstUntried, f.run.inbox.figures().overflowing
	return func(owed debt) bool { return owed.found > 0 && (overflowing || untried != 0 && untried <= owed.round) }
}

func (f *follower) nextDebt() (due time.Time) {
	debts := f.run.debts.all()
	if len(debts) == 0 {
		return due
	}
	waits := f.debtWaits()
	for _, owed := range debts {
		if !waits(owed) {
			due = earliest(due, owed.due)
		}
	}
	return due
}

// recheck finishes its round after a signal, unless a second one follows.
func (f *follower) recheck(ctx, abort context.Context) error {
	r := f.run
	ledger, take := f.tracker.ledger.figures(), r.inbox.takeRepairs
	mayPrint := isDue(f.nextPrint(ledger))
	if mayPrint {
		take = r.inbox.take
	}
	asked := f.tracker.ledger.admit(take())
	asked.onlyConfirms = !mayPrint
	if err := f.tracker.ledger.addDue(&asked, mayPrint && isDue(ledger.nextRetry)); err != nil {
		return finder.Fatal(err)
	}
	if !mayPrint {
		r.inbox.spareGathering(asked.items)
	}
	defer func(before int64) {
		if mayPrint && f.tracker.number > before {
			f.gatheringSince = time.Now()
		}
	}(f.tracker.number)

	lasting, cancel := context.WithCancelCause(abort)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() {
		if _, bySignal := errors.AsType[batcher.Interruption](context.Cause(ctx)); bySignal {
			select {
			case <-time.After(finishingTime):
			case <-lasting.Done():
			}
		}
		cancel(context.Cause(ctx))
	})()
	return r.recheck(lasting, asked)
}

// sweep puts all that either feed can't see up for comparison.
func (f *follower) sweep() {
	f.sweptAt, f.nextSweep = time.Now(), time.Time{}
	f.run.inbox.sweep(finder.Source, finder.Target)
}

// sweepAgain is the repeated comparison. Under --until-quiet, what only the target's feed can't see waits for the end.
func (f *follower) sweepAgain() {
	if f.run.options.Quiet == 0 || !f.run.inbox.figures().blind[finder.Target] {
		f.sweep()
		return
	}
	f.nextSweep = time.Time{}
	f.run.inbox.sweep(finder.Source)
}

// planSweep follows each pass. Once a sweep is done, the stores get as long a rest as it took.
func (f *follower) planSweep(passBegan time.Time) {
	if !f.nextSweep.IsZero() || f.run.debts.untried() > 0 {
		return
	}
	switch took, blind := time.Since(passBegan), f.run.inbox.figures().blind; {
	case blind[finder.Source]:
		f.nextSweep = time.Now().Add(max(took, leastSweepPause))
	case blind[finder.Target] && f.run.options.Quiet == 0:
		f.nextSweep = time.Now().Add(max(targetSweepRest*took, leastSweepPause))
	}
}

func (f *follower) saveNowAndThen() error {
	if time.Since(f.savedAt) < saveEvery {
		return nil
	}
	err := f.run.save()
	f.savedAt = time.Now()
	return err
}

// wait returns when there may be something to do.
func (f *follower) wait(ctx context.Context, passBegan time.Time) error {
	sleep := func(until time.Time, news <-chan struct{}) {
		timer := time.NewTimer(time.Until(until))
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-news:
		case <-ctx.Done():
		}
	}
	sleep(f.nextWork(), f.run.inbox.news)
	sleep(passBegan.Add(gathering), nil)
	return context.Cause(ctx)
}

func (f *follower) nextWork() time.Time {
	now := time.Now()
	next := earliest(f.monitor.nextLog(), f.nextVerdict())
	if f.run.state != nil {
		next = earliest(next, f.savedAt.Add(saveEvery))
	}
	if f.trouble != nil {
		return earliest(next, f.retryAt)
	}
	ledger, inbox := f.tracker.ledger.figures(), f.run.inbox.figures()
	if inbox.redefined {
		return now
	}
	if inbox.waiting > 0 {
		next = earliest(next, f.nextPrint(ledger))
	} else if !ledger.nextRetry.IsZero() {
		next = earliest(next, latest(ledger.nextRetry, f.nextPrint(ledger)))
	}
	for _, at := range []time.Time{ledger.nextLook, f.nextDebt(), f.nextSweep, f.tracker.definitions.nextLook} {
		next = earliest(next, at)
	}
	return next
}
