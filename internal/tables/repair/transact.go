package repair

import (
	"context"
	"log/slog"
	"sync"

	"syncpipe/internal/tables"
)

// A transactor runs work in transactions.
type transactor struct {
	store  Store
	log    *slog.Logger
	hidden *hiddenReferences
	// turn is held alone by a transaction that has met a deadlock.
	turn sync.RWMutex
}

// run commits unless the work fails.
func (t *transactor) run(ctx context.Context, mode tables.TxMode, work func(*writer) error) error {
	tx, err := t.store.Begin(ctx, mode)
	if err != nil {
		return err
	}
	w := &writer{tx: tx, mode: mode, room: t.store.MaxStatement(), weigh: t.store.Weigh, hidden: t.hidden}
	if err = work(w); err == nil {
		err = w.checkReferrersAreKnown(ctx)
	}
	if err != nil {
		tx.Rollback()
		return err
	}
	return tx.Commit()
}

// A step does something with changes in a transaction, and stops those that fail.
type step func(w *writer, ctx context.Context, changes []*change) error

// each takes the standing changes through a step, in one transaction for each
// kind of engine: a server with GTIDs refuses one that mixes them.
func (t *transactor) each(ctx context.Context, mode tables.TxMode, changes []*change, do step) error {
	undoable, others := partition(standing(changes), func(c *change) bool { return c.table.Transactional })
	if err := t.untilNoDeadlock(ctx, mode, undoable, do); err != nil {
		return err
	}
	return t.untilNoDeadlock(ctx, mode, others, do)
}

func (t *transactor) untilNoDeadlock(ctx context.Context, mode tables.TxMode, changes []*change, do step) error {
	if len(changes) == 0 {
		return nil
	}
	work := func(w *writer) error { return do(w, ctx, changes) }
	t.turn.RLock()
	err := t.run(ctx, mode, work)
	t.turn.RUnlock()
	if tables.CauseOf(err) != tables.Deadlock {
		return err
	}
	// Our own batches could go on defeating each other.
	t.log.Debug("trying again, with no other batch running: " + err.Error())
	for _, c := range changes {
		c.verdict, c.reason, c.before, c.renames, c.absent = unstopped, nil, nil, false, false
	}
	t.turn.Lock()
	defer t.turn.Unlock()
	return t.run(ctx, mode, work)
}
