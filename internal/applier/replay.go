package applier

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"math"

	"syncpipe/internal/spill"
)

// A batch from the backlog ends at either of these.
const (
	lateRecords = 20000
	lateBytes   = 8 << 20
)

// A backlogEntry is an entry with its number in the backlog.
type backlogEntry struct {
	entry
	number int64
}

// replay works off the backlog when the input has ended, and fails what is left.
func (r *round) replay(ctx context.Context, whole bool) {
	// A held record may turn out to have something to delete.
	for again := true; again && ctx.Err() == nil; again = r.backlog.count(awaitingDelete) > 0 {
		r.releaseDeletes(ctx, whole)
		r.replayHeld(ctx, whole)
	}
	cause := cmp.Or(context.Cause(ctx), errors.New("the run ended first"))
	for number := range r.backlog.len() {
		if r.backlog.status(number).waits() {
			r.check(r.abandon(number, cause))
		}
	}
	r.check(r.backlog.err())
}

// releaseDeletes takes the deletes that have waited through the gate, and on to the workers.
func (r *round) releaseDeletes(ctx context.Context, whole bool) {
	if r.backlog.count(awaitingDelete) == 0 {
		return
	}
	refusal := r.gate.checkAll(r.waitingRemovals(), whole)
	for batch, err := range r.backlogBatches(awaitingDelete, r.batchSize) {
		r.check(err)
		if ctx.Err() != nil {
			break
		}
		if passed := r.passGate(batch, refusal); len(passed) > 0 {
			r.workers.start(func() {
				r.resolveAll(passed, r.apply(Batch{MayDelete: true}, entriesOf(passed)))
			})
		}
	}
	r.workers.wait()
}

// waitingRemovals counts the items that the waiting deletes remove, if there is a limit to hold them to.
func (r *round) waitingRemovals() (removals int64) {
	if r.gate.deletes.Most == nil {
		return 0
	}
	for batch, err := range r.backlogBatches(awaitingDelete, r.batchSize) {
		r.check(err)
		for _, e := range batch {
			removals += min(e.record.Removals(), math.MaxInt64/2-removals) // a record may claim any number
		}
	}
	return removals
}

// passGate returns the entries whose deletes may be done, and fails the others.
func (r *round) passGate(batch []backlogEntry, refusal error) (passed []backlogEntry) {
	for _, e := range batch {
		cause := refusal
		if cause == nil {
			cause = r.gate.pass(e.record)
		}
		if cause == nil {
			passed = append(passed, e)
		} else {
			r.check(r.abandon(e.number, cause))
		}
	}
	return passed
}

func (r *round) replayHeld(ctx context.Context, whole bool) {
	if r.backlog.count(held) == 0 || ctx.Err() != nil {
		return
	}
	if orderer, ok := r.target.inner.(Orderer); ok {
		r.check(r.target.applyHeld(r.abort, orderer, &Held{Whole: whole, round: r, stopped: ctx}))
		return
	}
	for progress := true; progress && ctx.Err() == nil; {
		progress = r.replayByRank(ctx, whole)
	}
}

// replayByRank gives each held record to the target once. It reports whether
// any was settled or moved to a higher rank, so that another pass is worth it.
func (r *round) replayByRank(ctx context.Context, whole bool) (progress bool) {
	for batch, err := range r.backlogBatches(held, lateRecords) {
		r.check(err)
		if ctx.Err() != nil {
			break
		}
		rank := r.backlog.status(batch[0].number).rank
		outcomes := r.apply(Batch{Late: true, Rank: rank, Whole: whole, MayDelete: r.gate.isOpen()}, entriesOf(batch))
		for _, outcome := range outcomes {
			progress = progress || outcome.state != held || outcome.rank > rank
		}
		r.resolveAll(batch, outcomes)
	}
	return progress
}

// backlogBatches yields the entries that are now in a state, in batches of one rank, the lowest first.
func (r *round) backlogBatches(wanted state, most int) iter.Seq2[[]backlogEntry, error] {
	return func(yield func([]backlogEntry, error) bool) {
		byRank := spill.NewSorter(backlogMemory)
		defer byRank.Close()
		if err := r.sortByRank(byRank, wanted); err != nil {
			yield(nil, err)
			return
		}
		var batch []backlogEntry
		var rank uint32
		size := 0
		for sorted, err := range byRank.All() {
			var next backlogEntry
			if err == nil {
				next.number = int64(binary.BigEndian.Uint64(sorted.Value))
				next.entry, err = r.backlog.entry(next.number)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			nextRank := binary.BigEndian.Uint32(sorted.Key)
			if len(batch) > 0 && (nextRank != rank || len(batch) >= most || size >= lateBytes) {
				if !yield(batch, nil) {
					return
				}
				batch, size = nil, 0
			}
			batch, rank = append(batch, next), nextRank
			size += len(next.record.Raw)
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

func (r *round) sortByRank(byRank *spill.Sorter, wanted state) error {
	for number := range r.backlog.len() {
		status := r.backlog.status(number)
		if status.state != wanted {
			continue
		}
		err := byRank.Add(binary.BigEndian.AppendUint32(nil, status.rank), binary.BigEndian.AppendUint64(nil, uint64(number)))
		if err != nil {
			return err
		}
	}
	return r.backlog.err()
}

func entriesOf(batch []backlogEntry) []entry {
	entries := make([]entry, len(batch))
	for i, e := range batch {
		entries[i] = e.entry
	}
	return entries
}

func (r *round) resolveAll(batch []backlogEntry, outcomes []Outcome) {
	for i, e := range batch {
		r.check(r.resolve(e, outcomes[i]))
	}
}

// resolve takes a new outcome for an entry of the backlog.
func (r *round) resolve(e backlogEntry, outcome Outcome) error {
	if err := r.backlog.update(e.number, outcome); err != nil || outcome.waits() {
		return err
	}
	return r.ledger.settle(e.entry, outcome)
}

// abandon fails an entry of the backlog with the reason for which it waited.
func (r *round) abandon(number int64, cause error) error {
	outcome, reasonErr := r.backlog.giveUp(number, cause)
	e, entryErr := r.backlog.entry(number)
	if err := cmp.Or(reasonErr, entryErr); err != nil {
		return err
	}
	return r.resolve(backlogEntry{e, number}, outcome)
}
