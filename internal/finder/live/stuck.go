package live

import "time"

const (
	// stuckAfter is how many tries a difference must outlast to be named as one that does not go away.
	stuckAfter = 3
	// longestSilence is how long an apply of which nothing is seen is taken to be busy.
	// A pipe carries no acknowledgement, so one that fails or skips every record looks the same.
	longestSilence = 30 * time.Second
)

// tries says how often the same record has been printed again.
type tries struct {
	count int
	// round is that of the last try, up to the one numbered stuckAfter.
	round int64
}

func (t *tries) add(round int64) {
	t.count++
	if t.count <= stuckAfter {
		t.round = round
	}
}

// outlasted reports whether apply has had a record's tries, and they are not just waiting in the pipe.
// It takes the rounds in order, so a record of a later one that has gone in proves that.
func (l *ledger) outlasted(t tries, firstPrintedAt time.Time) bool {
	return t.count >= stuckAfter && (l.appliedRound > t.round || time.Since(latest(firstPrintedAt, l.arrivedAt)) >= longestSilence)
}

// stuck reports whether an entry is to be named as a difference that does not go away.
func (l *ledger) stuck(e *entry) bool {
	return e.unreadable() || l.outlasted(e.tries, e.firstPrintedAt)
}

// doubtful reports whether an entry is stuck, or will be unless apply is only slow.
func (e *entry) doubtful() bool { return e.unreadable() || e.tries.count >= stuckAfter }

func (e *entry) unreadable() bool { return e.failure != nil && e.looks >= stuckAfter }
