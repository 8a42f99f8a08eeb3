package applier

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"syncpipe/internal/batcher"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A round takes records, waits for the workers, replays what was held, and lets
// the target settle.
//
// It keeps the rule of order: of two records for one item, the later wins. Three
// things see to that. A batch that names an item twice is cut in two
// (withoutRepeats). A batch waits for any running one that shares an item with it
// (itemLocks). And a record leaves the backlog before a later one for its item
// starts (clearWay).
type round struct {
	target  retrying
	gate    *gate
	ledger  *ledger
	workers *workers
	locks   itemLocks
	backlog *backlog
	// afterData has the definitions that wait for the end of the round.
	afterData *spill.Log

	batchSize    int // of the deletes that have waited
	staleFailure sync.Once
	// failedDefinitions counts the objects that have failed. That keeps no data out.
	failedDefinitions int64
	storeErr          atomic.Pointer[error]
	abort             context.Context //nolint:containedctx // the work in flight outlives the first signal
	// stop keeps new work from starting, after a fault that ends the run.
	stop context.CancelCauseFunc
}

// run returns what ends the whole run, if anything does. An error record doesn't: the input keeps that.
func (r *round) run(ctx context.Context, in *input) error {
	failedBefore := r.ledger.failures()
	inputErr := r.takeInput(ctx, in)
	r.workers.wait()
	// Bad input doesn't spoil the records before it, so held ones are still applied.
	whole := inputErr == nil && !in.lacksRecords() && r.ledger.lost() == nil
	r.replay(ctx, whole)
	r.applyAfterData(ctx, whole, r.ledger.failures() == failedBefore+r.failedDefinitions)
	settleErr := r.target.Settle(r.abort)
	if in.end != nil && in.end.Confirmed {
		r.ledger.confirm()
	}
	first := cmp.Or(context.Cause(ctx), inputErr, settleErr)
	if first != nil {
		first = cmp.Or(context.Cause(ctx), in.incomplete, first)
	}
	if settleErr != nil && !errors.Is(first, settleErr) && r.abort.Err() == nil {
		r.ledger.log.Error(settleErr.Error())
	}
	return first
}

// check ends the run after an error.
func (r *round) check(err error) {
	if err != nil {
		r.stop(err)
	}
}

// takeInput hands the round's records to the workers. It returns an error if they could not be read.
func (r *round) takeInput(ctx context.Context, in *input) error {
	for numbered := false; ; {
		// Waiting for a worker first lets unbatched input gather meanwhile.
		r.workers.awaitFree(ctx)
		batch, err := in.next(ctx)
		if errors.Is(err, io.EOF) || errors.Is(err, errRoundEnds) {
			return nil
		} else if err != nil {
			return err
		}
		if batch.Round != 0 && !numbered {
			numbered = true
			r.ledger.beginRound()
		}
		r.dispatch(r.applyDefinitions(r.admit(batch)))
	}
}

// admit returns the records of a batch whose items matter, and settles the rest.
func (r *round) admit(batch *batcher.Batch) []entry {
	entries := make([]entry, 0, batch.Count)
	for line, text := range batch.Entries() {
		if r.ledger.framing == wire.Paths {
			entries = append(entries, entry{record: wire.BarePath(text, line)})
			continue
		}
		rec, err := wire.Parse(text, line)
		if err == nil && (rec.Kind == wire.KindError && batch.Incomplete != nil || rec.Kind == wire.KindRound && batch.End != nil) {
			continue
		}
		outcome, ok := Fail(err), false
		if err == nil {
			outcome, ok = r.gate.admit(rec)
		}
		if ok {
			entries = append(entries, entry{record: rec, refusal: r.gate.count(rec)})
		} else if err := r.ledger.settle(entry{record: rec}, outcome); err != nil {
			r.stop(err)
			break
		}
	}
	return entries
}

// dispatch starts the work on some records, once the earlier ones for their items are out of the way.
func (r *round) dispatch(entries []entry) {
	if len(entries) == 0 {
		return
	}
	err := r.identify(entries)
	for _, batch := range withoutRepeats(entries) {
		batch = r.failRefused(batch)
		if err == nil {
			r.locks.wait(batch)
			err = r.lostStore()
		}
		if err == nil {
			err = r.clearWay(batch)
		}
		if err != nil {
			r.stop(err)
			r.settleAll(batch, slices.Repeat([]Outcome{Fail(err)}, len(batch)))
			continue
		}
		r.start(r.deferDeletes(batch))
	}
}

// identify gives each entry its items.
func (r *round) identify(entries []entry) error {
	identities, err := r.target.Identify(r.abort, recordsOf(entries))
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].items = identities[i]
	}
	return nil
}

// failRefused settles the deletes past --max-delete, and returns the other entries. They
// come this far so that their items are known: fed back, one could undo a later record.
func (r *round) failRefused(batch []entry) []entry {
	return slices.DeleteFunc(batch, func(e entry) bool {
		if e.refusal != nil {
			r.check(r.settle(e, Fail(e.refusal)))
		}
		return e.refusal != nil
	})
}

// deferDeletes moves the deletes that must wait to the backlog, and returns the other entries.
func (r *round) deferDeletes(batch []entry) []entry {
	return slices.DeleteFunc(batch, func(e entry) bool {
		deferred := r.gate.defers(e.record)
		if deferred {
			r.check(r.settle(e, AwaitDelete(errNotDeleted)))
		}
		return deferred
	})
}

func (r *round) start(batch []entry) {
	unlock := r.locks.lock(batch)
	r.workers.start(func() {
		// What is held must be in the backlog before a later batch looks there.
		defer unlock()
		r.settleAll(batch, r.apply(Batch{MayDelete: r.gate.isOpen()}, batch))
	})
}

// apply gives entries to the target, as the records of a batch.
func (r *round) apply(batch Batch, entries []entry) []Outcome {
	if len(entries) == 0 {
		return nil
	}
	batch.Records = recordsOf(entries)
	outcomes, err := r.target.Apply(r.abort, batch)
	if err != nil {
		r.storeErr.Store(&err)
		r.stop(err)
	}
	return outcomes
}

// lostStore returns the error with which a batch has failed whole, if one has.
func (r *round) lostStore() error {
	if err := r.storeErr.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *round) settleAll(entries []entry, outcomes []Outcome) {
	for i, e := range entries {
		r.check(r.settle(e, outcomes[i]))
	}
}

// settle takes a record's first outcome.
func (r *round) settle(e entry, outcome Outcome) error {
	switch {
	case outcome.waits():
		return r.backlog.add(e, outcome)
	case outcome.state == failed:
		return cmp.Or(r.ledger.settle(e, outcome), r.backlog.noteFailed(e.items))
	}
	return r.ledger.settle(e, outcome)
}
