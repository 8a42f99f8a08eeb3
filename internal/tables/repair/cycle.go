package repair

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
	"syncpipe/internal/tables/repair/placement"
)

// maxCycleTries bounds how often a cycle is tried again without the changes that failed.
const maxCycleTries = 10

var (
	errSomeStopped  = errors.New("some of the changes were stopped")
	errKeysChanged  = errors.New("the target's foreign keys have changed meanwhile")
	errKeyRespelled = errors.New("the target stores the key in another spelling, so its foreign keys can't be checked")
)

// writeCycles writes ordered changes of which some need each other, such as rows that swap unique values
// or refer to each other. They share one transaction with the server's foreign key checks off, so it
// checks the foreign keys itself before the commit. If any change fails, it rolls back, and has the
// remaining changes ordered and written again.
func (r *replay) writeCycles(ctx context.Context, some placement.Selection, failedTries int) error {
	if err := r.beforeTransaction(ctx, nil); err != nil {
		return err
	}
	try := newCycleTry(r.records, some)
	defer try.close()
	err := r.transactions.run(ctx, tables.Unchecked, func(w *writer) error { return try.run(ctx, w) })
	switch {
	case err == nil:
		return r.records.eachPage(ctx, some, r.records.resolveAll)
	case !errors.Is(err, errSomeStopped):
		return err
	case failedTries >= maxCycleTries:
		return nil
	}
	return r.orderAndWrite(ctx, try.remaining(), r.usualMode, failedTries+1)
}

// A cycleTry is one transaction of writeCycles. It goes through the records
// several times, since they may be too many to keep in memory.
type cycleTry struct {
	records *heldRecords
	some    placement.Selection
	// originals holds the rows as they were before the transaction. originalOf has, by record
	// number, the row's position in originals plus one, so that 0 means no row.
	originals  *spill.Log
	originalOf *spill.Ints
	// reserved is the set of unique values that the changes take, by effect.id. No row may be parked on one.
	reserved *spill.Map
	// stopped is 1 for each record that this try has stopped.
	stopped    *spill.Ints
	anyStopped bool
	// touched is the set of tables that the changes write to.
	touched map[tables.Name]bool
}

func newCycleTry(records *heldRecords, some placement.Selection) *cycleTry {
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

// remaining selects the records that this try has not stopped.
func (t *cycleTry) remaining() placement.Selection {
	return func(yield func(placement.Entry, error) bool) {
		for p, err := range t.some {
			if t.stopped.Get(p.Number) == 0 && !yield(p, err) {
				return
			}
		}
	}
}

func (t *cycleTry) run(ctx context.Context, w *writer) error {
	lot := &parkingLot{writer: w, reserved: t.reserved, highest: map[*tables.Column]int64{}}
	phases := []func(page []*change) error{
		func(page []*change) error { return t.survey(ctx, w, page) },
		func(page []*change) error { return makeRoom(ctx, w, lot, page) },
		func(page []*change) error { return w.locateAndWrite(ctx, withoutDeletes(page)) },
		func(page []*change) error { return t.verify(ctx, w, page) },
	}
	for _, phase := range phases {
		err := t.records.eachPage(ctx, t.some, func(page []*change) error {
			if err := phase(page); err != nil {
				return err
			}
			return t.noteStopped(page)
		})
		if err != nil {
			return err
		} else if t.anyStopped {
			return errSomeStopped
		}
		w.hasOwnWrites = true // from the survey on, the rows are locked
	}
	return t.checkForeignKeysAreKnown(ctx, w.tx)
}

func (t *cycleTry) noteStopped(page []*change) error {
	for _, c := range page {
		if c.isStopped() && c.verdict != needless {
			t.stopped.Set(c.placement.Number, 1)
			t.anyStopped = true
		}
	}
	if err := t.spillError(); err != nil {
		return err
	}
	return t.records.resolveStopped(page)
}

// survey locks the rows, saves them in originals, and reserves the unique values that they will take.
func (t *cycleTry) survey(ctx context.Context, w *writer, page []*change) error {
	if err := w.locate(ctx, page); err != nil {
		return err
	}
	page = notStopped(page)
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
		t.originalOf.Set(c.placement.Number, place+1)
	}
	return nil
}

// makeRoom frees the unique values that other changes may need. It carries out the deletes, and parks the rows that are in cycles.
func makeRoom(ctx context.Context, w *writer, lot *parkingLot, page []*change) error {
	inTheWay := filter(page, func(c *change) bool { return c.isDelete() || c.placement.Cycle != 0 })
	if err := w.locate(ctx, inTheWay); err != nil {
		return err
	}
	deletes, others := partition(notStopped(inTheWay), (*change).isDelete)
	if err := w.writeLocated(ctx, deletes); err != nil {
		return err
	}
	return lot.park(ctx, others)
}

// verify stops the written changes that have left a row without its parent.
func (t *cycleTry) verify(ctx context.Context, w *writer, page []*change) error {
	page = filter(notStopped(page), func(c *change) bool { return c.columnSet.hasForeignKeys() })
	// The rows are read back, because defaults and triggers may have stored other values than the records have.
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
	place := t.originalOf.Get(c.placement.Number)
	if place == 0 {
		return nil, nil
	}
	packed, err := t.originals.Get(place - 1)
	return tables.UnpackImage(packed), tables.WithCause(tables.Fatal, err)
}

// stopOrphaning does the server's foreign key checks for changes that are written. stored has their rows as they are afterwards.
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
			case rows.holders[e.id] > 0: // a parent has the value, so no child is an orphan
			case e.action == order.Refer:
				c.stop(blocked, errOrphan(e))
			case e.givesUpReferencedValue() && rows.referrers[e.id] > 0:
				c.stop(referenced, errReferenced(c, e))
			}
		}
	}
	return nil
}

// checkForeignKeysAreKnown fails if the touched tables have other foreign keys than the catalog knows, since verify
// has checked only those. From here to the commit, the transaction's locks keep the tables from being altered.
func (t *cycleTry) checkForeignKeysAreKnown(ctx context.Context, tx tables.Tx) error {
	catalog := t.records.catalog
	if !catalog.HasForeignKeys() || len(t.touched) == 0 {
		return nil
	}
	now, err := tx.Relations(ctx)
	if err != nil {
		return err
	}
	for table := range t.touched {
		if !now.Agree(catalog.Relations(), table) {
			return tables.WithCause(tables.Transient, errKeysChanged)
		}
	}
	return nil
}
