package live

import "time"

// Each round costs apply a fixed time, such as that of starting rsync. Rounds that come faster would queue up
// without end. So the further apply is behind, the longer changes are gathered, and the larger the rounds get.
const (
	// longestGathering holds where records stay unconfirmed.
	longestGathering = 10 * time.Second
	// longestBlindGathering holds where only the number of rounds tells. An item that changes without pause is never
	// seen equal, however quick apply is.
	longestBlindGathering = time.Second
)

// nextPrint is when the source's changes may next be looked at. Confirming what has been printed never waits.
func (f *follower) nextPrint(ledger ledgerFigures) time.Time {
	t := f.tracker
	inbox := f.run.inbox.figures()
	if ledger.outstanding == ledger.doubtful || inbox.fillsRound || inbox.overflowing {
		return time.Now()
	}
	behind := t.number - 1 - t.ledger.appliedRound
	byRounds := min(time.Duration(behind)*gathering, longestBlindGathering)
	byDelay := t.ledger.delay.at(f.gatheringSince) / 3
	if !ledger.oldestOnItsWay.IsZero() {
		byDelay = max(byDelay, f.gatheringSince.Sub(ledger.oldestOnItsWay))
	}
	return f.gatheringSince.Add(max(byRounds, min(byDelay, longestGathering)))
}

// A delay is the longest that records have lately taken to go in. The quick ones say little:
// an item may become equal through an earlier record, as a file's copies what the source has by then.
type delay struct {
	peak   time.Duration
	peakAt time.Time
}

// at lets the peak fade.
func (d *delay) at(now time.Time) time.Duration {
	if d.peakAt.IsZero() {
		return 0
	}
	return max(d.peak-max(now.Sub(d.peakAt), 0)/2, 0)
}

func (d *delay) observe(took time.Duration, now time.Time) {
	if took = min(took, 3*longestGathering); took > d.at(now) {
		d.peak, d.peakAt = took, now
	}
}
