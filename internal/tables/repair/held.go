package repair

import (
	"context"
	"errors"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/placement"
)

// A replay writes the held records, once the input has ended.
type replay struct {
	records      *heldRecords
	transactions *transactor
	hidden       *hiddenReferences
	// usualMode is that of a transaction which has no cycle and no cascade.
	usualMode tables.TxMode
	// cascades is nil unless foreign keys may act on rows that no record names.
	cascades *cascadeGuard

	// collisions lists the records of this pass that a unique index has stopped, although they went in order.
	collisions *placement.List
	// totalCollisions counts those of every pass, and of its failed tries at a cycle.
	totalCollisions int64
}

var errInterrupted = errors.New("interrupted")

// ApplyHeld implements applier.Orderer.
func (t *Target) ApplyHeld(ctx context.Context, held *applier.Held) error {
	// The schemas are read again, because some transactions will rely on them instead of the server's checks.
	records := &heldRecords{
		held: held, catalog: t.catalogs.Frozen(), limits: t.store, outcomeOf: t.outcomeOf, verdicts: spill.NewInts(2 * listMemory),
	}
	defer records.verdicts.Close()
	r := &replay{records: records, transactions: t.transactions, hidden: t.hidden, usualMode: t.usualMode(), collisions: placement.NewList()}
	defer func() { r.collisions.Close() }()
	if held.Whole { // a lost record might have moved a child out of a cascade's reach
		r.cascades = t.cascades
	}
	err := r.run(ctx)
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return forApplier(err)
}

// run makes passes over the records until one finishes none of them. Usually the first pass does all that can be done.
// Cascading is the last resort, when a pass has finished nothing.
func (r *replay) run(ctx context.Context) error {
	for {
		finishedBefore := r.records.finished
		isStuck := func() bool { return r.records.finished == finishedBefore }
		err := r.pass(ctx)
		if err == nil && isStuck() && r.cascades != nil {
			err = r.cascade(ctx)
		}
		if err != nil || isStuck() {
			return err
		}
	}
}

// pass tries every record that is still held.
func (r *replay) pass(ctx context.Context) error {
	mode := r.usualMode
	if err := r.orderAndWrite(ctx, r.records.all(), mode, 0); err != nil {
		return err
	}
	if err := r.retryCollisions(ctx, mode); err != nil {
		return err
	}
	// What the order has left out is tried all the same. The server may take it, or else gives the reason to report.
	return r.writePages(ctx, r.records.all(), mode)
}

// orderAndWrite puts some records in order, and writes them. failedTries counts the tries at their cycles so far.
func (r *replay) orderAndWrite(ctx context.Context, some placement.Selection, mode tables.TxMode, failedTries int) error {
	transactional, nonTransactional := placement.NewList(), placement.NewList()
	defer transactional.Close()
	defer nonTransactional.Close()
	if err := r.sort(ctx, some, mode, transactional, nonTransactional); err != nil {
		return err
	}
	// A stretch with a cycle goes in with the server's foreign key checks off. Only the server can check
	// hidden foreign keys, so if there may be any, records outside cycles are kept out of such stretches.
	cyclesApart := r.hidden.mayExist()
	for s := range transactional.Stretches(cyclesApart) {
		var err error
		if s.HasCycle && mode != tables.Cascading {
			err = r.writeCycles(ctx, transactional.Between(s.Start, s.End), failedTries)
		} else {
			err = r.writeOrdered(ctx, transactional.Between(s.Start, s.End), mode)
		}
		if err != nil {
			return err
		}
	}
	// These tables can't roll back a failed try at a cycle, so their cycles get no special treatment.
	return r.writeOrdered(ctx, nonTransactional.All(), mode)
}

// beforeTransaction fails if the run has been interrupted. Otherwise it reads what a transaction on this page will need.
func (r *replay) beforeTransaction(ctx context.Context, page []*change) error {
	if r.records.held.Stopping() {
		return errInterrupted
	}
	return r.hidden.probe(ctx, page)
}

// writeOrdered is writePages for records that are in order. It also notes the collisions.
func (r *replay) writeOrdered(ctx context.Context, some placement.Selection, mode tables.TxMode) error {
	return r.records.eachPage(ctx, some, func(page []*change) error {
		if err := r.writePage(ctx, page, mode); err != nil {
			return err
		}
		for _, c := range page {
			// Collisions may be retried as one cycle, with foreign key checks off. So a record that
			// a foreign key has stopped must not count: that key may be a hidden one.
			collided := tables.CauseOf(c.reason) == tables.Duplicate
			canRetryAsCycle := c.table.Transactional && mode != tables.Cascading
			if collided && canRetryAsCycle {
				r.collisions.Add(placement.Entry{Number: c.placement.Number, Cycle: 1})
			}
		}
		return nil
	})
}

// writePages writes records with one transaction for each page, and reports their outcomes.
func (r *replay) writePages(ctx context.Context, some placement.Selection, mode tables.TxMode) error {
	return r.records.eachPage(ctx, some, func(page []*change) error { return r.writePage(ctx, page, mode) })
}

func (r *replay) writePage(ctx context.Context, page []*change, mode tables.TxMode) error {
	if err := r.beforeTransaction(ctx, page); err != nil {
		return err
	}
	write := func(ctx context.Context, w *writer, changes []*change) error { return w.locateAndWrite(ctx, changes) }
	if err := r.transactions.runByEngine(ctx, mode, page, write); err != nil {
		return err
	}
	return r.records.resolveAll(page)
}
