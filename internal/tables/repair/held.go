package repair

import (
	"context"
	"errors"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

// A replay gets the held records in, after the input has ended.
type replay struct {
	target  *Target
	records *heldRecords
	// surprises are the records of this round that were blocked in spite of their order.
	surprises *placements
}

var errInterrupted = errors.New("interrupted")

// ApplyHeld implements applier.Orderer.
func (t *Target) ApplyHeld(ctx context.Context, held *applier.Held) error {
	// The schemas are read anew, since some transactions will rely on them in place of the server's checks.
	records := &heldRecords{held: held, catalog: t.catalogs.frozen(), outcomeOf: t.outcomeOf, verdicts: spill.NewInts(listMemory)}
	defer records.verdicts.Close()
	r := &replay{target: t, records: records, surprises: newPlacements()}
	defer func() { r.surprises.close() }()
	err := r.run(ctx, t.options.Cascade && held.Whole)
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return forApplier(err)
}

// run goes on for as long as any record is settled. Mostly, the first round settles all that can be.
func (r *replay) run(ctx context.Context, mayCascade bool) error {
	for {
		settledBefore := r.records.settled
		err := r.round(ctx)
		if err == nil && mayCascade && r.records.settled == settledBefore {
			err = r.cascade(ctx)
		}
		if err != nil || r.records.settled == settledBefore {
			return err
		}
	}
}

func (r *replay) round(ctx context.Context) error {
	mode := r.target.usualMode()
	if err := r.solve(ctx, r.records.all(), mode, 0); err != nil {
		return err
	}
	// The order rests on whole values in records. An index on a prefix, say, ties rows in ways that it doesn't show.
	if err := r.writeSurprisesTogether(ctx); err != nil {
		return err
	}
	// The server has the last word on the rest. This also gives each record the reason for which it fails.
	return r.writePages(ctx, r.records.all(), mode)
}

// solve puts some records in order, and writes them. depth counts the tries that have failed before.
func (r *replay) solve(ctx context.Context, some selection, mode tables.TxMode, depth int) error {
	undoable, others := newPlacements(), newPlacements()
	defer undoable.close()
	defer others.close()
	if err := r.sort(ctx, some, mode, undoable, others); err != nil {
		return err
	}
	for s := range undoable.stretches() {
		var err error
		if s.hasCycle && mode != tables.Cascading {
			err = r.writeCycles(ctx, undoable.between(s.start, s.end), depth)
		} else {
			err = r.writeOrdered(ctx, undoable.between(s.start, s.end), mode)
		}
		if err != nil {
			return err
		}
	}
	// A cycle can't be tried where a failure can't be undone.
	return r.writeOrdered(ctx, others.all(), mode)
}

// mayGoOn comes before each transaction.
func (r *replay) mayGoOn(ctx context.Context, page []*change) error {
	if r.records.held.Stopping() {
		return errInterrupted
	}
	return r.target.hidden.probe(ctx, page)
}

// writeOrdered is writePages for records that the order has placed. It notes those that are blocked all the same.
func (r *replay) writeOrdered(ctx context.Context, some selection, mode tables.TxMode) error {
	return r.records.eachPage(ctx, some, func(page []*change) error {
		if err := r.writePage(ctx, page, mode); err != nil {
			return err
		}
		for _, c := range page {
			if c.verdict == blocked && c.table.Transactional && mode != tables.Cascading {
				r.surprises.add(placement{number: c.placement.number, cycle: 1})
			}
		}
		return nil
	})
}

// writeSurprisesTogether tries as one cycle the records that were blocked in spite of their order.
func (r *replay) writeSurprisesTogether(ctx context.Context) error {
	surprises := r.surprises
	defer surprises.close()
	r.surprises = newPlacements()
	if surprises.len < 2 {
		return nil
	}
	return r.writeCycles(ctx, surprises.all(), 0)
}

// writePages writes records by level, with a transaction for each page.
func (r *replay) writePages(ctx context.Context, some selection, mode tables.TxMode) error {
	return r.records.eachPage(ctx, some, func(page []*change) error { return r.writePage(ctx, page, mode) })
}

func (r *replay) writePage(ctx context.Context, page []*change, mode tables.TxMode) error {
	if err := r.mayGoOn(ctx, page); err != nil {
		return err
	}
	if err := r.target.transactions.each(ctx, mode, page, (*writer).writeInOrder); err != nil {
		return err
	}
	return r.records.resolveAll(page)
}
