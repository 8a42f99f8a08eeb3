package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A layout is a table and a shape, or why there is none, with a record that has them.
type layout struct {
	sample  wire.Row
	table   *tables.LinkedTable
	shape   *shape
	refusal error
}

func (l *layout) suits(row wire.Row) bool {
	return l.sample.Table == row.Table && sameNames(l.sample.Key, row.Key) && sameNames(l.sample.Row, row.Row)
}

func sameNames(a, b wire.Fields) bool {
	return slices.EqualFunc(a, b, func(f, g wire.Field) bool { return f.Name == g.Name })
}

func newLayout(ctx context.Context, catalog *catalog, row wire.Row) (*layout, error) {
	row.Key, row.Row = slices.Clone(row.Key), slices.Clone(row.Row)
	l := &layout{sample: row}
	name, badName := tables.ParseName(row.Table)
	if badName != nil {
		l.refusal = badName
		return l, nil //nolint:nilerr // it is the fault of these records alone
	}
	table, err := catalog.table(ctx, name)
	switch {
	case err == nil:
		l.table = table
		l.shape, l.refusal = newShape(table, row)
	case tables.CauseOf(err).OfStatement():
		l.refusal = err
	default:
		return nil, err
	}
	return l, nil
}

// decode returns a change for each record. A bad record's is refused.
func decode(ctx context.Context, catalog *catalog, records []wire.Record) ([]*change, error) {
	room, changes := make([]change, len(records)), make([]*change, len(records))
	var layouts []*layout
	var reader rowReader
	for i, rec := range records {
		c := &room[i]
		changes[i] = c
		c.line, c.op = rec.Line, rec.Op
		row, err := reader.read(rec)
		if err != nil {
			c.stop(refused, err)
			continue
		}
		c.inPart = row.Part != ""
		if rec.Op == wire.Delete {
			row.Row, row.OldKey = nil, nil
		}
		at := slices.IndexFunc(layouts, func(l *layout) bool { return l.suits(row) })
		if at < 0 {
			l, err := newLayout(ctx, catalog, row)
			if err != nil {
				return nil, err
			}
			at, layouts = len(layouts), append(layouts, l)
		}
		c.table, c.shape, err = layouts[at].table, layouts[at].shape, layouts[at].refusal
		if err == nil {
			err = c.takeKeys(row)
		}
		if err == nil && c.op != wire.Delete {
			err = c.takeValues(row, catalog.store)
		}
		if err != nil {
			c.stop(refused, err)
		}
	}
	return changes, nil
}

func (c *change) takeKeys(row wire.Row) (err error) {
	c.key, err = c.shape.packKey(row.Key)
	if err != nil || row.OldKey == nil {
		return err
	}
	if !sameNames(row.OldKey, row.Key) {
		return errors.New(`"old_key" and "key" name different columns`)
	}
	c.oldKey, err = c.shape.packKey(row.OldKey)
	return err
}

func (c *change) takeValues(row wire.Row, store Store) (err error) {
	if len(row.Row) == 0 {
		return errors.New(`the record has no "row"`)
	}
	for i, at := range c.shape.keyInRow {
		column := c.shape.keyColumns[i]
		if at >= 0 && !sameValue(column, row.Row[at].Value, row.Key[i].Value) {
			return fmt.Errorf(`"key" and "row" disagree about %s`, column.Quoted())
		}
	}
	maxPacket := store.MaxPacket()
	c.values = make([]wire.Value, len(c.shape.written))
	for i, column := range c.shape.written {
		var v wire.Value
		if at := c.shape.from[i]; at >= 0 {
			v = row.Row[at].Value
		} else {
			v = row.Key[slices.Index(c.shape.keyColumns, column)].Value
		}
		if len(v.Text) > maxPacket {
			return fmt.Errorf("the value for %s has %d bytes, and the target's max_allowed_packet is %d", column.Quoted(), len(v.Text), maxPacket)
		}
		if c.values[i], err = fit(column, v); err != nil {
			return fmt.Errorf("the value for %s doesn't fit %s: %w", column.Quoted(), column.Type, err)
		}
		size, alone := store.Weigh(column, v)
		c.valuesSize += size
		c.alone = c.alone || alone
	}
	for i, column := range c.shape.generated {
		// The value only helps to find the order. One that doesn't fit tells nothing, like NULL.
		v, misfit := fit(column, row.Row[c.shape.generatedFrom[i]].Value)
		if misfit != nil {
			v = wire.Value{}
		}
		c.generated = append(c.generated, v)
	}
	return nil
}

func sameValue(column *tables.Column, a, b wire.Value) bool {
	return a == b || spell(column, a) == spell(column, b)
}
