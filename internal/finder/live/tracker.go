package live

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

const (
	// witnesses is how many of a round's last records are remembered where the others aren't.
	// Once they are seen equal, it is worth comparing their units again.
	witnesses = 32
	// A unit is compared again, in place of a look at each item, if the cold ones come to more than a quarter of what was scanned.
	coldShare, leastCold = 4, 10000
	// mostCold bounds them where there is no scan to measure by.
	mostCold = 10_000_000
	// looksBeforeFeed puts the next look at an item off until after a feed should have named it.
	looksBeforeFeed = 3
)

// A round is one call of the job. It compares units, rechecks items, or looks at the definitions.
type round struct {
	compares    map[string]debt
	asked       map[finder.Item]*entry
	retries     bool
	definitions bool
	// putOff, if set, takes the items that differ in place of their records. The round then only confirms.
	putOff func(finder.Item)

	scannedBefore int64
	printed       bool
	// repeats is like retries, but counts no try.
	repeats bool
	// others are the entries that the job has touched without being asked.
	others map[finder.Item]*entry
	// found counts the records of each unit, and news says which units have had one that is no repetition.
	found map[string]int64
	news  map[string]bool
	// tooMany has the units whose records are not remembered, but for the last few.
	tooMany map[string]bool
	last    [witnesses]queued
	dropped int
	// failures are by unit. That of "" may be anywhere.
	failures   map[string]error
	incomplete bool
}

// A tracker is the finder.Tracker of a run. It decides what is printed, and keeps the books of each round.
type tracker struct {
	job   finder.Job
	sink  *finder.Sink
	debts *debts
	// status is set by a follower.
	status atomic.Pointer[func() string]

	// mu is for the job's goroutines, during a round.
	mu          sync.Mutex
	ledger      *ledger
	definitions *definitions
	round       *round
	// number is that of the next round that prints something.
	number int64
	// activity is when a new difference was last found, and progress when one last went away.
	activity, progress time.Time
}

func newTracker(job finder.Job, sink *finder.Sink, debts *debts) *tracker {
	applyReads := sink.Following() && !sink.Text()
	return &tracker{job: job, sink: sink, debts: debts, ledger: newLedger(applyReads), definitions: newDefinitions(applyReads), number: 1}
}

func (t *tracker) begin(r *round) {
	r.scannedBefore = t.sink.ScannedSoFar()
	r.others, r.failures = map[finder.Item]*entry{}, map[string]error{}
	r.found, r.news, r.tooMany = map[string]int64{}, map[string]bool{}, map[string]bool{}
	if r.definitions {
		t.definitions.beginLook()
	}
	t.round = r
}

// A printing is what becomes of a record that the job has found.
type printing int

const (
	unprinted printing = iota
	printedAnew
	// printedAgain is for one that the summary has counted.
	printedAgain
)

// Found implements finder.Tracker.
func (t *tracker) Found(d wire.Difference, restated bool) error {
	var item finder.Item
	var state uint64
	defines := d.Head().Kind.Defines()
	if !defines {
		item, state = t.job.Identify(d)
	}
	t.mu.Lock()
	var how printing
	if defines {
		how = t.definitions.found(d, t.number)
	} else {
		how = t.note(item, state, restated)
	}
	t.round.printed = t.round.printed || how != unprinted
	t.mu.Unlock()
	switch {
	case how == unprinted:
		return nil
	case t.sink.Following() && how == printedAgain:
		return t.sink.EmitAgain(wire.InRound{Difference: d, Round: t.number})
	case t.sink.Following():
		return t.sink.Emit(wire.InRound{Difference: d, Round: t.number, Restated: restated})
	}
	return t.sink.Emit(d)
}

// note says what becomes of an item's record.
func (t *tracker) note(item finder.Item, state uint64, restated bool) printing {
	r, now := t.round, time.Now()
	e := t.ledger.entries[item]
	isLastRecord := e != nil && e.printed && e.state == state
	if restated && isLastRecord {
		return unprinted // the target is as that record would make it
	}
	if r.putOff != nil {
		if e != nil {
			t.touch(item, now)
		}
		if !isLastRecord || e.settled || e.fresh {
			r.putOff(item)
		}
		return unprinted
	}
	r.found[item.Unit]++
	if e == nil && (r.tooMany[item.Unit] || t.ledger.full()) {
		t.noteWithoutRoom(item, state)
		return printedAnew
	}
	e = t.touch(item, now)
	t.ledger.setFailure(e, nil)
	repeats := isLastRecord && !e.settled
	isRetry := repeats && (e.fresh || r.retries)
	if e.printedIn == t.number || repeats && !isRetry && !r.repeats {
		return unprinted
	}
	how := printedAnew
	if repeats && !e.uncounted {
		how = printedAgain
	}
	if isRetry {
		e.tries.add(t.number)
	} else if !repeats {
		r.news[item.Unit] = r.news[item.Unit] || !restated
		if e.printed {
			e.since, e.overlaps = now, true
		}
		e.tries, e.looks, e.firstPrintedIn, e.firstPrintedAt, e.arrived = tries{}, 0, t.number, now, false
	}
	e.printed, e.state, e.fresh, e.printedIn, e.printedAt = true, state, false, t.number, now
	e.restated, e.uncounted = e.restated || restated, restated
	t.ledger.notePrinted(item)
	return how
}

// touch returns the entry of an item that the round has not found equal.
func (t *tracker) touch(item finder.Item, now time.Time) *entry {
	e := t.ledger.entry(item, now)
	e.open = true
	if t.round.asked[item] == nil {
		t.round.others[item] = e
	}
	return e
}

func (t *tracker) noteWithoutRoom(item finder.Item, state uint64) {
	r, printed := t.round, memo{printed: true, state: state}
	t.ledger.notePrinted(item)
	r.news[item.Unit] = true
	room := int64(mostCold)
	if r.compares != nil {
		room = leastCold + (t.sink.ScannedSoFar()-r.scannedBefore)/coldShare
	}
	if !r.tooMany[item.Unit] && t.ledger.cold.len() < room && t.ledger.freeze(item, printed) == nil {
		return
	}
	if !r.tooMany[item.Unit] {
		r.tooMany[item.Unit] = true
		t.debts.add(item.Unit) // at once, so that the target's feed can pass over the repairs
		t.ledger.forget(item.Unit)
	}
	r.last[r.dropped%witnesses] = queued{item, printed}
	r.dropped++
}

// Failed implements finder.Tracker.
func (t *tracker) Failed(item finder.Item, err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.round
	if r == nil {
		return false
	}
	r.incomplete = true
	if item.Key == "" || t.ledger.full() && r.compares != nil {
		r.failures[item.Unit] = cmp.Or(r.failures[item.Unit], err)
	} else {
		t.ledger.setFailure(t.touch(item, time.Now()), err)
	}
	return t.sink.Following()
}

// Postponed implements finder.Tracker.
func (t *tracker) Postponed(item finder.Item, progressing bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if progressing {
		t.progress, t.ledger.moving = now, now
	}
	switch isNew := t.ledger.entries[item] == nil; {
	case isNew && t.round.tooMany[item.Unit]: // the unit's debt covers it
	case isNew && t.ledger.full():
		if t.ledger.freeze(item, memo{}) != nil {
			t.debts.add(item.Unit)
		}
	default:
		e := t.touch(item, now)
		e.printedAt, e.looks = now, min(e.looks, 2) // its retry waits, and the next look isn't far off
	}
}

// Arrived implements finder.Tracker.
func (t *tracker) Arrived(item finder.Item) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.ledger.entries[item]; e != nil {
		t.ledger.noteArrival(e, time.Now())
		e.looks = looksBeforeFeed
	}
}

// Repeat implements finder.Tracker.
func (t *tracker) Repeat() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.round.repeats = true
}

// Status implements finder.Tracker.
func (t *tracker) Status() string {
	if status := t.status.Load(); status != nil {
		return (*status)()
	}
	return ""
}

// end takes what the job has returned, and closes the round. An error of its own ends the run.
func (t *tracker) end(jobErr error) error {
	r, now := t.round, time.Now()
	t.round = nil
	if jobErr != nil {
		r.failures[""], r.incomplete = jobErr, true
	}
	if r.definitions {
		if arrived := t.definitions.endLook(!r.incomplete); arrived {
			t.ledger.arrivedAt = now
		}
	}
	err := errors.Join(t.closeEntries(r, r.asked, now), t.closeEntries(r, r.others, now))
	if err != nil {
		t.sink.Warn("there is no room to remember the differences, so all is compared again: " + err.Error())
		t.debts.add("")
	}
	t.renewDebts(r, now)
	for _, isNews := range r.news {
		if isNews {
			t.activity = now
		}
	}
	if !r.printed || !t.sink.Following() {
		return nil
	}
	return t.closeRound(wire.RoundEnd{Incomplete: r.incomplete})
}

func (t *tracker) closeRound(end wire.RoundEnd) error {
	end.Number = t.number
	t.number++
	return t.sink.EndRound(end)
}

func (t *tracker) closeEntries(r *round, entries map[finder.Item]*entry, now time.Time) (err error) {
	for item, e := range entries {
		if t.ledger.entries[item] != e {
			continue // its unit is owed instead
		}
		failure := cmp.Or(r.failures[item.Unit], r.failures[""])
		if failure != nil && !e.open {
			t.ledger.setFailure(e, failure)
		}
		if e.open || failure != nil {
			err = cmp.Or(err, t.ledger.keep(item, e, now))
		} else if t.ledger.settle(item, e, now) {
			t.progress = now
		}
	}
	return err
}

// renewDebts owes again the units that have failed, or have had too many differences.
func (t *tracker) renewDebts(r *round, now time.Time) {
	// A comparison's records get their time from its end. One that prints nothing mustn't put off the retries.
	if r.compares != nil && r.printed {
		t.ledger.moving = now
	}
	renewed := map[string]debt{}
	for unit := range r.tooMany {
		owed := debt{found: r.found[unit], round: t.number}
		before := r.compares[unit]
		if hardlyFewer := before.found > 0 && owed.found > before.found*9/10; hardlyFewer {
			owed.tries = before.tries + 1
		}
		r.news[unit] = owed.found != before.found
		renewed[unit] = owed
	}
	for _, witness := range r.last[:min(r.dropped, witnesses)] {
		e := t.ledger.entry(witness.Item, now)
		e.firstPrintedIn, e.firstPrintedAt = t.number, now
		e.memo, e.printedIn, e.printedAt, e.nextLook = witness.memo, t.number, now, now.Add(lookPause(0))
	}
	for unit, failure := range r.failedUnits() {
		owed := renewed[unit]
		owed.failure, owed.tries = failure, r.compares[unit].tries+1
		renewed[unit] = owed
	}
	for unit, before := range r.compares {
		if _, again := renewed[unit]; !again && (before.failure != nil || before.found > 0) {
			t.progress = now
		}
	}
	for unit, owed := range renewed {
		t.debts.renew(unit, owed)
	}
}

// failedUnits returns those whose comparison has failed.
func (r *round) failedUnits() map[string]error {
	if r.compares == nil {
		return nil
	}
	anywhere := r.failures[""]
	if anywhere == nil {
		return r.failures
	}
	failed := map[string]error{}
	for unit := range r.compares {
		failed[unit] = anywhere
	}
	return failed
}
