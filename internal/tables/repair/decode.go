package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/fit"
	"syncpipe/internal/tables/repair/rowreader"
	"syncpipe/internal/tables/repair/schemas"
	"syncpipe/internal/wire"
)

// A layout caches the table and the columns for records that name the same ones,
// so that they are looked up and checked once for a batch.
type layout struct {
	// sample is the first of those records. Only its names matter.
	sample    wire.Row
	table     *tables.LinkedTable
	columnSet *columnSet
	// refusal is set instead of columnSet if the target lacks the table, or the columns are wrong for it.
	refusal error
}

func (l *layout) matches(row wire.Row) bool {
	return l.sample.Table == row.Table && sameNames(l.sample.Key, row.Key) && sameNames(l.sample.Row, row.Row) &&
		slices.Equal(l.sample.NotCompared, row.NotCompared) && l.sample.SaysWhatWasCompared() == row.SaysWhatWasCompared()
}

func sameNames(a, b wire.Fields) bool {
	return slices.EqualFunc(a, b, func(f, g wire.Field) bool { return f.Name == g.Name })
}

// newLayout looks up the table and the columns that a record names. A fault of the record
// goes into the layout's refusal. An error means that the target could not be asked.
func newLayout(ctx context.Context, catalog *schemas.Catalog, row wire.Row) (*layout, error) {
	row.Key, row.Row = slices.Clone(row.Key), slices.Clone(row.Row) // the reader reuses these lists
	row.NotCompared = slices.Clone(row.NotCompared)
	l := &layout{sample: row}
	name, badName := tables.ParseName(strings.Clone(row.Table)) // the catalog keeps it, and must not keep the batch
	if badName != nil {
		l.refusal = badName
		return l, nil //nolint:nilerr // only the records with this name fail
	}
	table, err := catalog.Table(ctx, name)
	switch {
	case err == nil:
		l.table = table
		l.columnSet, l.refusal = newColumnSet(table, row)
	case tables.CauseOf(err).FailsOnlyStatement():
		l.refusal = err
	default:
		return nil, err
	}
	return l, nil
}

// decode returns a change for each record. The change for a faulty record is already stopped, as refused.
func decode(ctx context.Context, catalog *schemas.Catalog, server limits, records []wire.Record, room *room) ([]*change, error) {
	changes := make([]*change, len(records))
	storage := room.takeChanges(len(records))
	var layouts []*layout
	var current *layout
	var reader rowreader.Reader
	for i, rec := range records {
		c := &storage[i]
		changes[i] = c
		c.line, c.op = rec.Line, rec.Op
		read, err := reader.Read(rec)
		if err != nil {
			c.stop(refused, err)
			continue
		}
		row := *read
		c.inPart, c.seen = row.Part != "", tables.Seen(row.Seen)
		if rec.Op == wire.Delete && row.Copies == nil {
			row.Row, row.OldKey = nil, nil
		}
		if !reader.Alike() {
			at := slices.IndexFunc(layouts, func(l *layout) bool { return l.matches(row) })
			if at < 0 {
				l, err := newLayout(ctx, catalog, row)
				if err != nil {
					return nil, err
				}
				at, layouts = len(layouts), append(layouts, l)
			}
			current = layouts[at]
		}
		c.table, c.columnSet, err = current.table, current.columnSet, current.refusal
		if err == nil {
			err = c.decodeRow(&row, server, room)
		}
		if err != nil {
			c.stop(refused, err)
		}
	}
	return changes, nil
}

func (c *change) decodeRow(row *wire.Row, server limits, room *room) error {
	if row.Copies != nil || c.columnSet.isKeyless() {
		return c.decodeCopies(*row, server, room)
	}
	if err := c.decodeKeys(row); err != nil || c.op == wire.Delete {
		return err
	}
	return c.decodeValues(row, server, room)
}

func (c *change) decodeKeys(row *wire.Row) (err error) {
	c.key, err = c.columnSet.packKey(row.Key)
	if err != nil || row.OldKey == nil {
		return err
	}
	if !sameNames(row.OldKey, row.Key) {
		return errors.New(`"old_key" and "key" name different columns`)
	}
	c.oldKey, err = c.columnSet.packKey(row.OldKey)
	return err
}

func (c *change) decodeValues(row *wire.Row, server limits, room *room) (err error) {
	if len(row.Row) == 0 {
		return errors.New(`the record has no "row"`)
	}
	for i, at := range c.columnSet.keyInRow {
		column := c.columnSet.keyColumns[i]
		if at >= 0 && !sameValue(column, row.Row[at].Value, row.Key[i].Value) {
			return fmt.Errorf(`"key" and "row" disagree about %s`, column.Quoted())
		}
	}
	maxPacket := server.MaxPacket()
	c.values = room.takeValues(len(c.columnSet.written))
	for i, column := range c.columnSet.written {
		var v wire.Value
		if at := c.columnSet.writtenInRow[i]; at >= 0 {
			v = row.Row[at].Value
		} else {
			v = row.Key[slices.Index(c.columnSet.keyColumns, column)].Value
		}
		if len(v.Text) > maxPacket {
			return fmt.Errorf("the value for %s has %d bytes, and the target's max_allowed_packet is %d", column.Quoted(), len(v.Text), maxPacket)
		}
		if c.values[i], err = fit.Value(column, v); err != nil {
			return fmt.Errorf("the value for %s doesn't fit %s: %w", column.Quoted(), column.Type, err)
		}
		size, alone := server.Weigh(column, v)
		c.valuesSize += size
		c.ownUpdate = c.ownUpdate || alone
	}
	for i, column := range c.columnSet.generated {
		// This value is never written: it only helps to order the changes. One that doesn't fit counts as unknown, as NULL does.
		v, misfit := fit.Value(column, row.Row[c.columnSet.generatedInRow[i]].Value)
		if misfit != nil {
			v = wire.Value{}
		}
		c.generated = append(c.generated, v)
	}
	return nil
}

func sameValue(column *tables.Column, a, b wire.Value) bool {
	return a == b || fit.Spelling(column, a) == fit.Spelling(column, b)
}
