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
	// surprises are the records of this round that a unique index has stopped in spite of their order.
	surprises *placements
	// allSurprises counts those of every round.
	allSurprises int64
	// rulesKnown says that the catalog's foreign keys have their rules.
	rulesKnown bool
}

var errInterrupted = errors.New("interrupted")

// ApplyHeld implements applier.Orderer.
func (t *Target) ApplyHeld(ctx context.Context, held *applier.Held) error {
	// The schemas are read anew, since some transactions will rely on them in place of the server's checks.
	records := &heldRecords{held: held, catalog: t.catalogs.frozen(), outcomeOf: t.outcomeOf, verdicts: spill.NewInts(2 * listMemory)}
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
	// The order rests on the values in records. An index on an expression, say, ties rows in ways that it doesn't show.
	if err := r.writeSurprises(ctx, mode); err != nil {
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
	// Only the server can check the keys of unseen tables, so then no more records than need to go without its checks.
	for s := range undoable.stretches(r.target.hidden.possible()) {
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
			// What a foreign key has stopped is never tried without the checks: that key may be one that isn't known.
			if tables.CauseOf(c.reason) == tables.Duplicate && c.table.Transactional && mode != tables.Cascading {
				r.surprises.add(placement{number: c.placement.number, cycle: 1})
			}
		}
		return nil
	})
}

// A round gets in only a few links of a chain whose order is unknown, so the whole would take quadratic time.
// The rounds together may have this many surprises for each held record, and the spare ones for a short chain.
const (
	surprisesPerRecord = 4
	spareSurprises     = 200
)

var errUnknownOrder = errors.New("not written: a unique index on an expression or a generated column stops it, " +
	"and too many others to find their order by trial; drop that index for the repair")

// writeSurprises tries the records that a unique index has stopped in spite of their order.
// It takes them backwards, which undoes a chain that came the wrong way round, and then as one cycle.
func (r *replay) writeSurprises(ctx context.Context, mode tables.TxMode) error {
	r.allSurprises += r.surprises.len
	if r.allSurprises > surprisesPerRecord*r.records.held.Len()+spareSurprises {
		return r.takeSurprises(func(surprises *placements) error { return r.refuse(ctx, surprises.all(), errUnknownOrder) })
	}
	err := r.takeSurprises(func(surprises *placements) error { return r.writeOrdered(ctx, surprises.backwards(), mode) })
	// A try that fails drops the records that it has stopped, and notes the others as surprises again.
	for try := 0; err == nil && r.surprises.len > 0; try++ {
		err = r.takeSurprises(func(surprises *placements) error {
			if surprises.len < 2 || try >= maxCycleTries {
				return nil
			}
			return r.writeCycles(ctx, surprises.all(), 0)
		})
	}
	return err
}

func (r *replay) refuse(ctx context.Context, some selection, reason error) error {
	return r.records.eachPage(ctx, some, func(page []*change) error {
		for _, c := range page {
			c.stop(refused, reason)
		}
		return r.records.resolveAll(page)
	})
}

// takeSurprises starts a new list, and hands the old one to a function.
func (r *replay) takeSurprises(write func(*placements) error) error {
	surprises := r.surprises
	defer surprises.close()
	r.surprises = newPlacements()
	return write(surprises)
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
