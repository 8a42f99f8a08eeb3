// Package applier gets records to a store in an order that is safe. It knows no kind of store.
package applier

import (
	"context"

	"syncpipe/internal/wire"
)

// A Target writes batches to one store. An error of any method means that the
// store is out of reach: the call is tried again, unless the error is
// Permanent, and then the run ends.
type Target interface {
	// Identify says what each record is about. It is called while batches run.
	Identify(ctx context.Context, records []wire.Record) ([]Identity, error)
	// Apply returns an outcome for each record, in order. No two records of the
	// batch, or of batches that run at the same time, share an item.
	Apply(ctx context.Context, batch Batch) ([]Outcome, error)
	// Settle ends a round, even one that was cut short. It does what was left for
	// last, and forgets what it has read of the store. Another round may follow.
	Settle(ctx context.Context) error
}

// An Orderer is a Target that works out the order of its held records itself,
// where their ranks would not do.
type Orderer interface {
	// ApplyHeld resolves as many as it can, after the input has ended and while
	// nothing else runs. No two open records share an item.
	ApplyHeld(ctx context.Context, held *Held) error
}

// An Outlaster is a Target that can wait for a store that is away. Tries during that wait don't count as retries.
type Outlaster interface {
	// Outlast calls try, and again for as long as its error shows an outage that is worth waiting out.
	Outlast(ctx context.Context, try func() error) error
}

// A Qualifier is a Target with something to add to the summary.
type Qualifier interface {
	// Caveats says what the run may have done beyond its records.
	Caveats() []string
}

// A Batch is the records of one call of Apply.
type Batch struct {
	Records []wire.Record
	// Late marks records that were held. They are all of one rank, and no
	// other batch runs beside them.
	Late bool
	Rank uint32
	// Whole says of a late batch that the input has ended, and none of it was lost.
	Whole bool
	// MayDelete lets a create or an update remove something too. Without it,
	// such a record gets the outcome AwaitDelete.
	MayDelete bool
}

type state int

const (
	applied state = iota
	skipped
	failed
	transient
	held
	awaitingDelete
)

// An Outcome is what became of a record. The zero value means that it was applied.
type Outcome struct {
	state state
	note  string
	err   error
	rank  uint32
	// replaced makes the summary count an applied record as an update.
	replaced bool
}

// Failed reports whether it comes from Fail.
func (o Outcome) Failed() bool { return o.state == failed }

// Replaced is for a create that has found its item there, and overwritten it. The summary counts it as an update.
func Replaced() Outcome { return Outcome{replaced: true} }

// Skip is for a record that left nothing to do. The summary counts it under the note.
func Skip(note string) Outcome { return Outcome{state: skipped, note: note} }

// Fail is for a record that can't be applied.
func Fail(err error) Outcome { return Outcome{state: failed, err: err} }

// Retry is for a record that may go in after a moment.
func Retry(err error) Outcome { return Outcome{state: transient, err: err} }

// Hold keeps a record until the input has ended. Held records come back in
// order of rank, for as long as each pass settles some or raises their rank; the
// rest fail with err. A later record for the same item brings one back early,
// for a last try.
func Hold(rank uint32, err error) Outcome { return Outcome{state: held, rank: rank, err: err} }

// AwaitDelete is for a record that has something left to remove. It counts as a
// delete when the input has ended, and comes back in a batch with MayDelete. If
// the gate stays shut, it fails with undone, followed by the cause.
func AwaitDelete(undone error) Outcome { return Outcome{state: awaitingDelete, err: undone} }
