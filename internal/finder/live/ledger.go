package live

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"syncpipe/internal/finder"
)

// An entry is an item that is being looked at, has been reported, or couldn't be read.
type entry struct {
	memo
	// since is when it began to wait, for the lag.
	since time.Time

	// firstPrintedIn and printedIn are the first and the last round that have had its present record.
	firstPrintedIn, printedIn int64
	firstPrintedAt, printedAt time.Time
	// fresh says that the source has changed it since its last record.
	fresh bool
	// uncounted says that its present record has only been printed as a restatement, which the summary leaves out.
	uncounted bool
	// overlaps says that its present record was printed before an earlier one was seen to have gone in.
	overlaps bool
	// arrived says that its present record has been seen to have gone in.
	arrived bool
	tries   tries
	// restated says that one of its records was printed while the sides looked equal. Nothing shows when that has
	// gone in. So once it is settled it stays for a while, to be looked at after any comparison that makes up for a feed.
	restated, settled bool

	nextLook time.Time
	looks    int
	// open says that the round under way has not found it equal.
	open    bool
	wasCold bool
	failure error
}

// restatedKept is how long a settled entry that was restated stays.
const restatedKept = time.Hour

// longestWaitForApply bounds how far a slow apply puts off the look at what it has been sent.
const longestWaitForApply = time.Second

// A ledger has the items that have not been seen equal yet. It is for one goroutine at a time.
type ledger struct {
	// restates says that an apply is taken to be reading, so that records may be on their way, or may have failed.
	restates bool

	entries map[finder.Item]*entry
	load    int
	failed  int
	// everPrinted is a Bloom filter. A change to an item in it is restated, however long ago the item was seen equal:
	// that it looked so doesn't prove that all its records have gone in. A false alarm costs a needless record.
	everPrinted []uint64
	seed        maphash.Seed

	// cold has the entries for which there is no room. They are looked at in passes; pass is what is left of the present one.
	cold, pass queue
	nextPass   time.Time
	passes     int

	// appliedRound is the latest round of which a record is known to have gone in.
	appliedRound int64
	// moving is when the pipeline was last seen to get on.
	moving time.Time
	// arrivedAt is when a record was last known to have gone in.
	arrivedAt time.Time
	// patience is how long a pipeline that shows no progress is taken to be merely slow. It follows how long records take.
	patience time.Duration
	delay    delay
}

func newLedger(restates bool) *ledger {
	l := &ledger{restates: restates, entries: map[finder.Item]*entry{}, seed: maphash.MakeSeed()}
	if restates {
		l.everPrinted = make([]uint64, 1<<18)
	}
	return l
}

func (l *ledger) close() {
	l.cold.close()
	l.pass.close()
}

func (l *ledger) filterBit(item finder.Item) (word *uint64, bit uint64) {
	hash := maphash.Comparable(l.seed, item)
	return &l.everPrinted[hash/64%uint64(len(l.everPrinted))], 1 << (hash % 64)
}

func (l *ledger) notePrinted(item finder.Item) {
	if l.restates {
		word, bit := l.filterBit(item)
		*word |= bit
	}
}

func (l *ledger) mayHavePrinted(item finder.Item) bool {
	word, bit := l.filterBit(item)
	return *word&bit != 0
}

func (l *ledger) full() bool { return l.load >= ledgerWeight }

// entry returns an item's entry, which is new if need be.
func (l *ledger) entry(item finder.Item, since time.Time) *entry {
	e := l.entries[item]
	if e == nil {
		e = &entry{since: since}
		l.entries[item] = e
		l.load += weight(item)
	}
	return e
}

func (l *ledger) remove(item finder.Item) {
	l.setFailure(l.entries[item], nil)
	delete(l.entries, item)
	l.load -= weight(item)
}

func (l *ledger) setFailure(e *entry, failure error) {
	if e.failure != nil {
		l.failed--
	}
	e.failure = failure
	if e.failure != nil {
		l.failed++
	}
}

// failure returns why an item couldn't be read, if one couldn't.
func (l *ledger) failure() error {
	if l.failed == 0 {
		return nil
	}
	for _, e := range l.entries {
		if e.failure != nil {
			return e.failure
		}
	}
	return nil
}

// A lookList is the items of one round, each with an entry.
type lookList struct {
	items map[finder.Item]*entry
	// retries says that what still differs is printed again. That is done for
	// all at once, since some records can only go in together.
	retries bool
	// onlyConfirms says that changes are being gathered, and nothing is to be printed.
	onlyConfirms bool
}

// admit gives entries to changes that are about to be looked at.
func (l *ledger) admit(changes map[finder.Item]change) lookList {
	list := lookList{items: make(map[finder.Item]*entry, len(changes))}
	for item, news := range changes {
		e := l.entry(item, news.since)
		if e.settled {
			e.since = news.since
		}
		e.changed = either(e.changed, news.sides)
		e.fresh = e.fresh || news.sides[finder.Source]
		list.items[item] = e
	}
	return list
}

// addDue adds the entries whose time has come.
func (l *ledger) addDue(list *lookList, retries bool) error {
	list.retries = retries
	if retries {
		l.patience = max(l.patience, min(2*max(l.patience, retryPause(0)), retryPause(stuckAfter)))
	}
	now, load := time.Now(), 0
	for item, e := range l.entries {
		lookIsDue := !e.nextLook.IsZero() && !e.nextLook.After(now) && load < roundWeight
		if lookIsDue || list.retries && e.awaitsApply() {
			list.items[item] = e
			load += weight(item)
		}
	}
	if list.onlyConfirms {
		return nil
	}
	if l.pass.len() == 0 && isDue(l.nextPass) {
		l.pass, l.cold, l.nextPass = l.cold, queue{}, time.Time{}
		l.passes++
	}
	taken, err := l.pass.take()
	for _, next := range taken {
		e := l.entry(next.Item, now)
		e.changed, e.wasCold = either(e.changed, next.changed), true
		if !e.printed {
			// When it was printed is not kept, so the pause between passes stands for that of a retry.
			e.printed, e.state, e.fresh = next.printed, next.state, l.restates
		}
		list.items[next.Item] = e
	}
	return err
}

func (e *entry) awaitsApply() bool { return e.printed && !e.settled }

// suspects puts a round's items in order.
func (l *ledger) suspects(items map[finder.Item]*entry) []finder.Suspect {
	suspects := make([]finder.Suspect, 0, len(items))
	for item, e := range items {
		changed := e.changed[finder.Source]
		suspects = append(suspects, finder.Suspect{
			Item: item, SourceChanged: changed, TargetChanged: e.changed[finder.Target],
			Restate: l.restates && (e.printed || changed && l.mayHavePrinted(item)), LastState: e.state,
		})
	}
	slices.SortFunc(suspects, func(a, b finder.Suspect) int { return compareItems(a.Item, b.Item) })
	return suspects
}

func compareItems(a, b finder.Item) int {
	return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Key, b.Key))
}

// settle is for an entry that has been seen equal. It reports whether that is progress.
func (l *ledger) settle(item finder.Item, e *entry, now time.Time) bool {
	progress := e.awaitsApply() || e.failure != nil
	if progress {
		l.moving = now
	}
	if e.wasCold {
		l.passes = 0
	}
	l.noteArrival(e, now)
	if e.awaitsApply() && e.tries.count == 0 {
		l.patience = min(2*now.Sub(e.printedAt), retryPause(5))
	}
	if !e.restated || l.load > ledgerWeight/4 || now.Sub(e.printedAt) > restatedKept {
		l.remove(item)
		return progress
	}
	l.setFailure(e, nil)
	e.settled, e.fresh, e.changed, e.nextLook = true, false, [2]bool{}, time.Time{}
	return progress
}

// noteArrival learns how far apply is behind from an entry that looks equal.
func (l *ledger) noteArrival(e *entry, now time.Time) {
	if !e.awaitsApply() || e.arrived {
		return
	}
	e.arrived = true
	if e.firstPrintedIn > 1 { // the first copy has a backlog of its own
		l.delay.observe(now.Sub(e.firstPrintedAt), now)
	}
	if !e.restated && !e.overlaps {
		l.appliedRound, l.arrivedAt = max(l.appliedRound, e.firstPrintedIn), now
	}
}

// keep is for an entry that the round has left open. One that was read makes way if the ledger is full.
func (l *ledger) keep(item finder.Item, e *entry, now time.Time) error {
	e.open, e.settled = false, false
	// Looks that come before apply can have got there only load the server that it waits for.
	e.nextLook = now.Add(max(lookPause(e.looks), min(l.delay.at(now)/2, longestWaitForApply)))
	e.looks++
	const mostFailures = 1000
	if !l.full() || e.failure != nil && l.failed <= mostFailures {
		return nil
	}
	l.remove(item)
	return l.freeze(item, e.memo)
}

// freeze puts an item among the cold ones.
func (l *ledger) freeze(item finder.Item, m memo) error {
	if l.nextPass.IsZero() {
		l.nextPass = time.Now().Add(retryPause(l.passes))
	}
	return l.cold.push(item, m)
}

// lookSoon makes a look due at the entries of these units, or with nil of all, the settled ones too.
func (l *ledger) lookSoon(units []string) {
	now := time.Now()
	for item, e := range l.entries {
		if units == nil || slices.Contains(units, item.Unit) {
			e.nextLook = now
		}
	}
}

// forget drops the entries of a unit that is owed a comparison in their place.
func (l *ledger) forget(unit string) {
	for item, e := range l.entries {
		if item.Unit == unit && !e.restated {
			l.remove(item)
		}
	}
}

// forgetCold does so for the cold ones. If that fails, they only get a needless look.
func (l *ledger) forgetCold(units map[string]bool) {
	_ = l.cold.remove(func(next queued) bool { return units[next.Unit] })
}

type ledgerFigures struct {
	// outstanding counts the items that are not known to be equal, and unsure the settled ones that are due for a look.
	outstanding, unsure int64
	nextLook, nextRetry time.Time
	// oldest is since when the first has waited that is not stuck.
	oldest time.Time
	// firstUntried is the earliest round with a record that may simply not have gone in yet, or 0.
	firstUntried int64
	// oldestOnItsWay is when the first record was printed whose round apply is not known to have reached.
	oldestOnItsWay time.Time
	// doubtful counts the entries that no longer say how far apply is behind. The stuck ones are among them.
	doubtful, stuck int64
}

func (l *ledger) figures() ledgerFigures {
	figures := ledgerFigures{outstanding: l.cold.len() + l.pass.len(), nextLook: l.nextPass}
	if l.pass.len() > 0 {
		figures.nextLook = time.Now()
	}
	for _, e := range l.entries {
		figures.nextLook = earliest(figures.nextLook, e.nextLook)
		switch {
		case e.settled && !e.nextLook.IsZero():
			figures.unsure++
			continue
		case e.settled:
			continue
		case l.stuck(e):
			figures.stuck++
		default:
			figures.oldest = earliest(figures.oldest, e.since)
		}
		figures.outstanding++
		if e.doubtful() {
			figures.doubtful++
		}
		if !e.printed || !l.restates || e.failure != nil {
			continue
		}
		figures.nextRetry = earliest(figures.nextRetry, l.retryTime(e))
		if e.firstPrintedIn > l.appliedRound && !e.arrived && !e.doubtful() {
			figures.oldestOnItsWay = earliest(figures.oldestOnItsWay, e.firstPrintedAt)
		}
		if e.tries.count == 0 && (figures.firstUntried == 0 || e.printedIn < figures.firstUntried) {
			figures.firstUntried = e.printedIn
		}
	}
	return figures
}

// retryTime doesn't come while apply is still working its way towards the entry's record.
func (l *ledger) retryTime(e *entry) time.Time {
	if l.appliedRound > e.printedIn {
		return e.printedAt.Add(max(retryPause(e.tries.count), l.delay.at(e.printedAt)))
	}
	return latest(e.printedAt, l.moving).Add(max(retryPause(e.tries.count), l.patience))
}

// longestWaiting returns up to most of the outstanding items for which wanted is true.
func (l *ledger) longestWaiting(most int, wanted func(*entry) bool) []finder.Item {
	var items []finder.Item
	for item, e := range l.entries {
		if !e.settled && wanted(e) {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b finder.Item) int {
		return cmp.Or(l.entries[a].since.Compare(l.entries[b].since), compareItems(a, b))
	})
	return items[:min(most, len(items))]
}
