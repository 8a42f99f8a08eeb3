package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/fit"
	"syncpipe/internal/tables/repair/triggers"
	"syncpipe/internal/wire"
)

// A record without a key says how many copies of an exact row the target is to hold. Its change goes the way of any
// other, with a digest of the row for a key. Only finding the row, and the statement that writes it, are its own.

const (
	// rowsPerScan bounds the rows that one pass over a table looks for.
	rowsPerScan = 5000
	// scanBytesPerRow is about the most that such a row adds to a statement.
	scanBytesPerRow = 192
)

// copyCounts are the numbers of a change that has no key.
type copyCounts struct {
	wanted int64
	// counted is how many rows --max-delete counts for the record.
	counted int64
	// alike is the record's, or 0.
	alike int64

	// These are set once the change is located.
	stored   []tables.StoredCopies
	missing  int64
	removals []tables.Removal
	// altered counts the copies that seem to be missing, but are there as a trigger has left them.
	altered int64
}

func (s *columnSet) isKeyless() bool { return len(s.keyColumns) == 0 }

func (c *change) isKeyless() bool { return c.copies != nil }

func (c *change) decodeCopies(row wire.Row, server limits, room *room) error {
	switch {
	case row.Copies == nil:
		return errors.New(`the record has no "key", and no "copies" either`)
	case !c.columnSet.isKeyless() || row.OldKey != nil:
		return errors.New(`the record has both a key and "copies"`)
	case c.op == wire.Update:
		return errors.New(`a record with "copies" is a create or a delete, since a row without a key can't be updated`)
	case *row.Copies < 0:
		return errors.New(`"copies" is below 0`)
	case len(c.columnSet.compared) == 0:
		return errors.New(`a record with "copies" needs a stored column that is compared`)
	case len(c.columnSet.written) < len(row.Row):
		return errors.New(`a record with "copies" can't name a generated column`)
	}
	c.copies = &copyCounts{wanted: *row.Copies, counted: max(row.Surplus, 1), alike: row.Alike}
	var err error
	if c.op == wire.Create {
		err = c.decodeValues(&row, server, room)
	} else {
		err = c.decodeSoughtValues(row)
	}
	if err == nil {
		c.key = tables.ExactKey(c.columnSet.written, c.values)
	}
	return err
}

// decodeSoughtValues takes values that are only looked for. A row may hold one that apply would not write.
func (c *change) decodeSoughtValues(row wire.Row) error {
	for i, column := range c.columnSet.written {
		v := row.Row[c.columnSet.writtenInRow[i]].Value
		if v.Form != wire.Null && column.Numeric() && !fit.IsNumber(v.Text) {
			return fmt.Errorf("the value for %s is not a number", column.Quoted())
		}
		if v.Form != wire.Null && column.IsExactNumber() {
			v.Text = fit.Spelling(column, v)
		}
		c.values = append(c.values, v)
	}
	return nil
}

// identifyKeyless gives their items to the records at some places, which have "copies".
func (t *Target) identifyKeyless(ctx context.Context, records []wire.Record, places []int, identities []applier.Identity) error {
	keyless := make([]wire.Record, len(places))
	for i, place := range places {
		keyless[i] = records[place]
	}
	changes, err := t.decodeBatch(ctx, keyless, new(room))
	for i, c := range changes {
		if !c.isStopped() {
			text := c.table.ID.Quoted() + tables.NameList(c.columnSet.written) + string(c.key)
			identities[places[i]] = applier.Identity{spill.HashOf([]byte(text))}
		}
	}
	return err
}

// lockCopies is Tx.Lock for changes of one group that have no key. It notes their copies in them.
func (w *writer) lockCopies(ctx context.Context, changes []*change) (map[tables.Key]tables.Image, error) {
	values := make([][]wire.Value, len(changes))
	for i, c := range changes {
		values[i] = c.values
	}
	first := changes[0]
	found, err := w.tx.Copies(ctx, first.op, first.table, first.columnSet.written, values)
	rows := make(map[tables.Key]tables.Image, len(found))
	for _, c := range changes {
		c.copies.stored = found[c.key]
		if len(c.copies.stored) > 0 {
			rows[c.key] = c.copies.stored[0].Image
		}
	}
	if err != nil {
		return nil, err
	}
	return rows, w.countAltered(ctx, changes)
}

// countAltered is for creates whose uncompared columns a trigger may set. A row that an earlier
// try has inserted is then no copy of the record's, so the rows are counted by their compared columns too.
func (w *writer) countAltered(ctx context.Context, changes []*change) error {
	changes = filter(changes, func(c *change) bool { return c.op == wire.Create && c.copies.alike > 0 })
	if len(changes) == 0 || changes[0].table.Triggers.On(wire.Create).None() {
		return nil
	}
	table, columns := changes[0].table, changes[0].columnSet
	values := make([][]wire.Value, len(changes))
	for i, c := range changes {
		for _, column := range columns.compared {
			values[i] = append(values[i], c.values[slices.Index(columns.written, column)])
		}
	}
	// Any other op than a create makes a plain pass over the table.
	found, err := w.tx.Copies(ctx, wire.Update, table, columns.compared, values)
	planned := map[tables.Key]int64{}
	for i, c := range changes {
		key := tables.ExactKey(columns.compared, values[i])
		room := max(c.copies.alike-countCopies(found[key])-planned[key], 0)
		seemMissing := max(c.copies.wanted-countCopies(c.copies.stored), 0)
		c.copies.altered = max(seemMissing-room, 0)
		planned[key] += seemMissing - c.copies.altered
	}
	return err
}

func countCopies(list []tables.StoredCopies) (count int64) {
	for _, stored := range list {
		count += stored.Count
	}
	return count
}

// planCopies works out from the stored copies what there is to add or remove.
func (c *change) planCopies(limitsDeletes bool) {
	held := countCopies(c.copies.stored) + c.copies.altered
	c.before, c.absent = nil, c.op == wire.Create
	c.copies.missing, c.copies.removals = c.copies.wanted-held, nil
	surplus := -c.copies.missing
	switch {
	case c.op == wire.Create && c.copies.missing <= 0:
		c.stop(needless, errExists)
	case c.op == wire.Create:
	case surplus <= 0:
		c.stop(needless, errGone)
	case limitsDeletes && surplus > c.copies.counted:
		c.stop(refused, fmt.Errorf(`not deleted: the target has %d copies too many, and --max-delete has counted %d by the record's "surplus"`, surplus, c.copies.counted))
	default:
		c.chooseRemovals(surplus)
	}
}

func (c *change) chooseRemovals(surplus int64) {
	c.before = c.copies.stored[0].Image
	for _, stored := range c.copies.stored {
		switch {
		case surplus == 0:
			return
		case stored.Hash == "":
			c.stop(refused, errors.New("a dry run can't delete a row without a key that its own script inserts"))
		case c.table.IsReferenced() && !slices.Equal(stored.Image, c.before):
			// A change has one image, so the other rows' children would go unchecked.
			c.stop(refused, errors.New("not deleted: the copies differ in an indexed column that the record leaves out, and other rows may refer to them"))
		}
		count := min(surplus, stored.Count)
		c.copies.removals = append(c.copies.removals, tables.Removal{From: stored, Count: count})
		surplus -= count
	}
}

// addsSeveral reports whether a located change inserts its row more than once.
func (c *change) addsSeveral() bool { return c.isKeyless() && c.copies.missing > 1 }

// keylessLimits is limitsOf for a change without a key.
func keylessLimits(c *change) (most int, size func(*change) int) {
	switch {
	case c.op == wire.Create:
		return rowsPerInsert, func(c *change) int { return c.valuesSize * int(min(c.copies.missing, 1<<20)) }
	case c.table.RefersToItself(): // its deletes have an order, which one statement can't keep
		return 1, scanSize
	}
	return rowsPerScan, scanSize
}

func scanSize(*change) int { return scanBytesPerRow }

// send writes the edit of some changes. If a statement without a key fails in a table that can't roll back, the rows
// before the faulty one stay. No index would stop them a second time, so the copies are counted again.
func (w *writer) send(ctx context.Context, edit tables.Edit, changes []*change) error {
	if !edit.IsKeyless() {
		return w.tx.Write(ctx, edit)
	}
	var err error
	if edit.Op == wire.Create {
		err = w.insertCopies(ctx, edit, changes)
	} else {
		err = w.tx.Write(ctx, edit)
	}
	if changed, byTrigger := errors.AsType[*triggers.ChangedError](err); byTrigger {
		changed.Reasons = firstCopiesOnly(changed.Reasons, changes)
		return err
	}
	mayBePartlyDone := err != nil && tables.CauseOf(err).FailsOnlyStatement() && !edit.Table.Transactional
	if !mayBePartlyDone || len(changes) == 1 {
		return err
	}
	if locateErr := w.locate(ctx, changes); locateErr != nil {
		return locateErr
	}
	return err
}

// insertCopies repeats the rows of an edit. Only a change with too many copies for one statement takes several, and it comes alone.
func (w *writer) insertCopies(ctx context.Context, edit tables.Edit, changes []*change) error {
	rows, size := edit.Rows, 0
	edit.Rows, edit.Bulk = nil, true
	for i, c := range changes {
		for range c.copies.missing {
			if len(edit.Rows) > 0 && size+c.valuesSize > w.maxStatement {
				if err := w.tx.Write(ctx, edit); err != nil {
					return err
				}
				edit.Rows, size = edit.Rows[:0], 0
			}
			edit.Rows, size = append(edit.Rows, rows[i]), size+c.valuesSize
		}
	}
	return w.tx.Write(ctx, edit)
}

// firstCopiesOnly turns a list with an entry for each inserted row into one with an entry for each change.
func firstCopiesOnly(byRow []error, changes []*change) []error {
	byChange := make([]error, len(changes))
	var row int64
	for i, c := range changes {
		byChange[i] = byRow[row]
		row += c.copies.missing
	}
	return byChange
}
