package repair

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/triggers"
)

// A transactor runs work in transactions.
type transactor struct {
	store    Store
	log      *slog.Logger
	hidden   *hiddenReferences
	triggers *triggers.Watch
	// running is held for reading by the transactions of batches and pages. The retry after a deadlock holds it for writing, and so runs alone.
	running sync.RWMutex
	// scanning is held by a transaction with rows that have no key. It passes over whole tables, so two would wait for each other's rows.
	scanning sync.Mutex
	// limitsDeletes is as in Options.
	limitsDeletes bool
}

// run does the work in one transaction, and commits unless the work fails.
func (t *transactor) run(ctx context.Context, mode tables.TxMode, work func(*writer) error) error {
	tx, err := t.store.Begin(ctx, mode)
	if err != nil {
		return err
	}
	w := &writer{tx: t.triggers.Guard(tx), mode: mode, maxStatement: t.store.MaxStatement(), weigh: t.store.Weigh, hidden: t.hidden, limitsDeletes: t.limitsDeletes}
	w.bulkValues = t.store.BulkValues()
	err = work(w)
	if err == nil {
		err = w.checkReferrersAreKnown(ctx)
	}
	if err != nil {
		tx.Rollback()
		return err
	}
	return tx.Commit()
}

// A step does something with changes in a transaction, and stops those that fail.
type step func(ctx context.Context, w *writer, changes []*change) error

// runByEngine runs a step on the changes that are not stopped. Transactional tables get one transaction
// and the others a second, because a server with GTIDs refuses a transaction that mixes them.
func (t *transactor) runByEngine(ctx context.Context, mode tables.TxMode, changes []*change, do step) error {
	transactional, nonTransactional := partition(notStopped(changes), func(c *change) bool { return c.table.Transactional })
	if err := t.runWithDeadlockRetry(ctx, mode, transactional, do); err != nil {
		return err
	}
	return t.runWithDeadlockRetry(ctx, mode, nonTransactional, do)
}

func (t *transactor) runWithDeadlockRetry(ctx context.Context, mode tables.TxMode, changes []*change, do step) error {
	if len(changes) == 0 {
		return nil
	}
	if slices.ContainsFunc(changes, (*change).isKeyless) {
		t.scanning.Lock()
		defer t.scanning.Unlock()
	}
	work := func(w *writer) error { return do(ctx, w, changes) }
	t.running.RLock()
	err := t.run(ctx, mode, work)
	t.running.RUnlock()
	if tables.CauseOf(err) != tables.Deadlock {
		return err
	}
	// If they were simply retried, our own batches could deadlock with each other again and again.
	t.log.Debug("trying again, with no other batch running: " + err.Error())
	for _, c := range changes {
		c.reset()
	}
	t.running.Lock()
	defer t.running.Unlock()
	return t.run(ctx, mode, work)
}
