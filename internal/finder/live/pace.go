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
	if ledger.oldestOnItsWay.IsZero() || inbox.fillsRound || inbox.overflowing {
		return time.Now()
	}
	behind := t.number - 1 - t.ledger.appliedRound
	byRounds := min(time.Duration(behind)*gathering, longestBlindGathering)
	byAge := min(f.gatheringSince.Sub(ledger.oldestOnItsWay), longestGathering)
	return f.gatheringSince.Add(max(byRounds, byAge))
}
