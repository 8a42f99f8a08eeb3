// Package applier is the core of apply: workers, retries, the delete gate,
// failed records and the summary. It knows no kind of record.
package applier

import (
	"context"

	"syncpipe/internal/wire"
)

// A Target writes batches to one store.
type Target interface {
	// Apply returns an outcome for each record, in order. An error means that
	// the store is out of reach: the whole batch is tried again, unless the
	// error is Permanent, and then the run ends.
	Apply(ctx context.Context, batch Batch) ([]Outcome, error)
	// Finish is called after the last batch, even of a run that was cut short.
	Finish(ctx context.Context) error
}

// A Batch is the records of one call of Apply.
type Batch struct {
	Records []wire.Record
	// Late marks records that were held. They are all of one rank, and no
	// other batch runs beside them.
	Late bool
	Rank uint32
	// Whole says of a late batch that no record of the input was lost.
	Whole bool
}

type state int

const (
	applied state = iota
	skipped
	failed
	transient
	held
)

// An Outcome is what became of a record. The zero value means that it was applied.
type Outcome struct {
	state state
	note  string
	err   error
	rank  uint32
}

// Skip is for a record that left nothing to do. The summary counts it under the note.
func Skip(note string) Outcome { return Outcome{state: skipped, note: note} }

// Fail is for a record that can't be applied.
func Fail(err error) Outcome { return Outcome{state: failed, err: err} }

// Retry is for a record that may go in after a moment.
func Retry(err error) Outcome { return Outcome{state: transient, err: err} }

// Hold keeps a record until the input has ended. Held records come back in
// order of rank, for as long as each round settles some or raises their rank; the
// rest fail with err.
func Hold(rank uint32, err error) Outcome { return Outcome{state: held, rank: rank, err: err} }
