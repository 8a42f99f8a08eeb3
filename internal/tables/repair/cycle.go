package repair

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
	"syncpipe/internal/wire"
)

// maxCycleTries bounds the search for the changes that can go in together.
const maxCycleTries = 10

var (
	errSomeStopped  = errors.New("some of the changes were stopped")
	errKeysChanged  = errors.New("the target's foreign keys have changed meanwhile")
	errKeyRespelled = errors.New("the target stores the key in another spelling, so its foreign keys can't be checked")
)

// writeCycles makes ordered changes, of which some need each other: rows that
// swap unique values, or refer to each other. It writes them all in one
// transaction with the server's foreign key checks off, and commits only if its
// own find nothing wrong. Else it rolls back, and orders the others anew.
func (r *replay) writeCycles(ctx context.Context, some selection, depth int) error {
	if err := r.mayGoOn(ctx, nil); err != nil {
		return err
	}
	try := newCycleTry(r.records, some)
	defer try.close()
	err := r.target.transactions.run(ctx, tables.Unchecked, func(w *writer) error { return try.run(ctx, w) })
	switch {
	case err == nil:
		return r.records.eachPage(ctx, some, r.records.resolveAll)
	case !errors.Is(err, errSomeStopped):
		return err
	case depth >= maxCycleTries:
		return nil
	}
	return r.solve(ctx, try.unstopped(), r.target.usualMode(), depth+1)
}

// A cycleTry is one transaction of writeCycles. It goes through the records
// several times, since they may be too many to keep in memory.
type cycleTry struct {
	records *heldRecords
	some    selection
	// originals holds the rows as they were, and originalOf one more than each one's place there, by record.
	originals  *spill.Log
	originalOf *spill.Ints
	// reserved holds the ids of the unique values that the changes take.
	reserved *spill.Map
	// stopped is 1 for each record that this try has stopped.
	stopped    *spill.Ints
	anyStopped bool
	touched    map[tables.Name]bool
}

func newCycleTry(records *heldRecords, some selection) *cycleTry {
	return &cycleTry{
		records: records, some: some,
		originals: spill.NewLog(4 * listMemory), originalOf: spill.NewInts(listMemory),
		reserved: spill.NewMap(8 * listMemory), stopped: spill.NewInts(listMemory),
		touched: map[tables.Name]bool{},
	}
}

func (t *cycleTry) close() {
	t.originals.Close()
	t.originalOf.Close()
	t.reserved.Close()
	t.stopped.Close()
}

func (t *cycleTry) spillError() error {
	return tables.WithCause(tables.Fatal, errors.Join(t.originalOf.Err(), t.reserved.Err(), t.stopped.Err()))
}

// unstopped selects the records that this try has found no fault with.
func (t *cycleTry) unstopped() selection {
	return func(yield func(placement, error) bool) {
		for p, err := range t.some {
			if t.stopped.Get(p.number) == 0 && !yield(p, err) {
				return
			}
		}
	}
}

func (t *cycleTry) run(ctx context.Context, w *writer) error {
	lot := &parkingLot{writer: w, reserved: t.reserved, highest: map[*tables.Column]int64{}}
	passes := []func(page []*change) error{
		func(page []*change) error { return t.survey(ctx, w, page) },
		func(page []*change) error { return makeRoom(ctx, w, lot, page) },
		func(page []*change) error { return w.writeInOrder(ctx, withoutDeletes(page)) },
		func(page []*change) error { return t.verify(ctx, w, page) },
	}
	for _, pass := range passes {
		err := t.records.eachPage(ctx, t.some, func(page []*change) error {
			if err := pass(page); err != nil {
				return err
			}
			return t.noteStopped(page)
		})
		if err != nil {
			return err
		} else if t.anyStopped {
			return errSomeStopped
		}
	}
	return t.checkForeignKeysAreKnown(ctx, w.tx)
}

func (t *cycleTry) noteStopped(page []*change) error {
	for _, c := range page {
		if c.isStopped() && c.verdict != needless {
			t.stopped.Set(c.placement.number, 1)
			t.anyStopped = true
		}
	}
	if err := t.spillError(); err != nil {
		return err
	}
	return t.records.resolveStopped(page)
}

func withoutDeletes(page []*change) []*change {
	_, others := partition(page, func(c *change) bool { return c.op == wire.Delete })
	return others
}

// survey locks the rows, and notes how they are and what values they will take.
func (t *cycleTry) survey(ctx context.Context, w *writer, page []*change) error {
	if err := w.locate(ctx, page); err != nil {
		return err
	}
	page = standing(page)
	effects, err := foldedEffects(ctx, w.tx, page)
	if err != nil {
		return err
	}
	for i, c := range page {
		t.touched[c.table.ID] = true
		for _, e := range effects[i] {
			if e.takesUniqueValue() {
				t.reserved.Put(e.id, 1)
			}
		}
		if c.before == nil {
			continue
		}
		place, err := t.originals.Add(c.before.Pack())
		if err != nil {
			return tables.WithCause(tables.Fatal, err)
		}
		t.originalOf.Set(c.placement.number, place+1)
	}
	return nil
}

// makeRoom frees the unique values that others may need: it deletes, and parks the rows of cycles.
func makeRoom(ctx context.Context, w *writer, lot *parkingLot, page []*change) error {
	inTheWay, _ := partition(page, func(c *change) bool { return c.op == wire.Delete || c.placement.cycle != 0 })
	if err := w.locate(ctx, inTheWay); err != nil {
		return err
	}
	deletes, others := partition(standing(inTheWay), func(c *change) bool { return c.op == wire.Delete })
	if err := w.store(ctx, deletes); err != nil {
		return err
	}
	return lot.park(ctx, others)
}

// verify stops the written changes that have left a row without its parent.
func (t *cycleTry) verify(ctx context.Context, w *writer, page []*change) error {
	page = slices.DeleteFunc(slices.Clone(page), func(c *change) bool { return c.isStopped() || !c.shape.hasForeignKeys() })
	// The rows are read again, for what defaults and triggers have put there.
	stored := map[*change]tables.Image{}
	err := w.withRows(ctx, withoutDeletes(page), func(c *change, rows map[tables.Key]tables.Image) {
		stored[c] = rows[c.key]
		if rows[c.key] == nil {
			c.stop(refused, errKeyRespelled)
		}
	})
	if err != nil {
		return err
	}
	for _, c := range page {
		if c.before, err = t.original(c); err != nil {
			return err
		}
	}
	return w.bisect(page, func(changes []*change) error { return stopOrphaning(ctx, w.tx, changes, stored) })
}

func (t *cycleTry) original(c *change) (tables.Image, error) {
	place := t.originalOf.Get(c.placement.number)
	if place == 0 {
		return nil, nil
	}
	packed, err := t.originals.Get(place - 1)
	return tables.UnpackImage(packed), tables.WithCause(tables.Fatal, err)
}

func stopOrphaning(ctx context.Context, tx tables.Tx, changes []*change, stored map[*change]tables.Image) error {
	effects := make([][]effect, len(changes))
	for i, c := range changes {
		effects[i] = slices.DeleteFunc(c.effectsOfBecoming(stored[c]), func(e effect) bool { return e.constraint.Kind == tables.UniqueIndex })
	}
	if err := foldEffects(ctx, tx, effects); err != nil {
		return err
	}
	rows, err := takeTally(ctx, tx, effects)
	if err != nil {
		return err
	} else if rows.unreadable != nil {
		return rows.unreadable
	}
	for i, c := range changes {
		for _, e := range effects[i] {
			switch {
			case rows.holders[e.id] > 0:
			case e.action == order.Refer:
				c.stop(blocked, errOrphan(e))
			case e.givesUpReferencedValue() && rows.referrers[e.id] > 0:
				c.stop(referenced, errReferenced(c, e))
			}
		}
	}
	return nil
}

// checkForeignKeysAreKnown makes sure that verify has stood in for every check that was off.
// The transaction's locks keep the tables that it has touched from being altered after this.
func (t *cycleTry) checkForeignKeysAreKnown(ctx context.Context, tx tables.Tx) error {
	catalog := t.records.catalog
	if !catalog.foreignKeys || len(t.touched) == 0 {
		return nil
	}
	now, err := tx.Relations(ctx)
	if err != nil {
		return err
	}
	for table := range t.touched {
		if !now.Agree(catalog.relations, table) {
			return tables.WithCause(tables.Transient, errKeysChanged)
		}
	}
	return nil
}
