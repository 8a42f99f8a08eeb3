package applier

import (
	"context"

	"syncpipe/internal/wire"
)

// Held is the records that are held, as an Orderer sees them: by number, from disk.
// The numbers count from 0, and some belong to records that are no longer open.
type Held struct {
	// Whole says that no record of the input was lost.
	Whole bool

	round *round
	// stopped ends at the first signal.
	stopped context.Context //nolint:containedctx // the work in flight has another
	// transient is the reason of a record that was resolved with Retry.
	transient error
}

// Len is one more than the highest number.
func (h *Held) Len() int64 { return h.round.backlog.len() }

// Open reports whether a record is still to be resolved.
func (h *Held) Open(number int64) bool { return h.round.backlog.status(number).state == held }

// Record reads a record.
func (h *Held) Record(number int64) (wire.Record, error) {
	e, err := h.round.backlog.entry(number)
	if err != nil {
		return wire.Record{}, Permanent(err)
	}
	return e.record, nil
}

// Resolve takes the outcome of an open record. Hold keeps it open, with a new
// reason. So does Retry, and ApplyHeld is then called again after a pause. What
// is open in the end fails with its last reason.
func (h *Held) Resolve(number int64, outcome Outcome) error {
	if outcome.state == transient {
		h.transient, outcome.state = outcome.err, held
	}
	e, err := h.round.backlog.entry(number)
	if err == nil {
		err = h.round.resolve(backlogEntry{e, number}, outcome)
	}
	if err != nil {
		return Permanent(err)
	}
	return nil
}

// Stopping reports whether the run has been interrupted, so that no new transaction should start.
func (h *Held) Stopping() bool { return h.stopped.Err() != nil }
