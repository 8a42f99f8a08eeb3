package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A shape is the columns that some records of one table name.
type shape struct {
	keyColumns []*tables.Column
	written    []*tables.Column
	// from is the place of each written column's value in a record's row, or -1.
	from []int
	// keyInRow is the same for each column of the key.
	keyInRow []int
}

// A recordError is the fault of one record, and ends nothing else.
type recordError struct{ error }

// A layout is a table and shape, and a record that has them.
type layout struct {
	sample wire.Row
	table  *table
	shape  *shape
	err    error
}

func (l *layout) suits(row wire.Row) bool {
	return l.sample.Table == row.Table && sameNames(l.sample.Key, row.Key) && sameNames(l.sample.Row, row.Row)
}

func sameNames(a, b wire.Fields) bool {
	return slices.EqualFunc(a, b, func(f, g wire.Field) bool { return f.Name == g.Name })
}

// decode returns a change for each record. A bad record's is refused.
func (c *catalog) decode(ctx context.Context, records []wire.Record) ([]*change, error) {
	room, changes := make([]change, len(records)), make([]*change, len(records))
	var layouts []*layout
	var reader rowReader
	for i, rec := range records {
		next := &room[i]
		next.line, next.op, changes[i] = rec.Line, rec.Op, next
		row, err := reader.read(rec)
		if err != nil {
			next.stop(refused, err)
			continue
		}
		if next.inPart = row.Part != ""; rec.Op == wire.Delete {
			row.Row, row.OldKey = nil, nil
		}
		at := slices.IndexFunc(layouts, func(l *layout) bool { return l.suits(row) })
		if at < 0 {
			l, err := c.layOut(ctx, row)
			if err != nil {
				return nil, err
			}
			at, layouts = len(layouts), append(layouts, l)
		}
		next.table, next.shape, err = layouts[at].table, layouts[at].shape, layouts[at].err
		if err == nil {
			err = next.fill(row, c.server.MaxPacket)
		}
		if err != nil {
			next.stop(refused, err)
		} else if !c.server.MariaDB {
			next.noteDoubles(c.server.Version >= exactJSON)
		}
	}
	return changes, nil
}

func (c *catalog) layOut(ctx context.Context, row wire.Row) (*layout, error) {
	row.Key, row.Row = slices.Clone(row.Key), slices.Clone(row.Row)
	name, badName := tables.ParseName(row.Table)
	l := &layout{sample: row, err: badName}
	if l.err == nil {
		l.table, l.err = c.table(ctx, name)
		if l.err != nil && classify(l.err) != ofRecord {
			return nil, l.err
		}
	}
	if l.err == nil && l.table == nil {
		l.err = fmt.Errorf("the target has no table %s", name)
	} else if l.err == nil {
		l.shape, l.err = newShape(l.table.Table, row)
	}
	return l, nil
}

func newShape(t *tables.Table, row wire.Row) (*shape, error) {
	key, badKey := columnsOf(t, row.Key)
	carried, badRow := columnsOf(t, row.Row)
	switch {
	case badRow != nil:
		return nil, badRow
	case badKey != nil:
		return nil, badKey
	case len(key) == 0:
		return nil, errors.New(`the record has no "key"`)
	case !t.Enforces(key):
		return nil, fmt.Errorf("no unique index of %s enforces the key (%s), so it could name several rows", t.Name, tables.NameList(key))
	}
	s := &shape{keyColumns: key}
	for _, column := range key {
		s.keyInRow = append(s.keyInRow, slices.Index(carried, column))
	}
	for _, column := range t.Columns {
		if at := slices.Index(carried, column); !column.Generated && (at >= 0 || slices.Contains(key, column)) {
			s.written, s.from = append(s.written, column), append(s.from, at)
		}
	}
	return s, nil
}

func columnsOf(t *tables.Table, fields wire.Fields) ([]*tables.Column, error) {
	var columns []*tables.Column
	for _, f := range fields {
		column := t.Column(f.Name)
		if column == nil {
			return nil, fmt.Errorf("the target's %s has no column %s", t.Name, tables.Quote(f.Name))
		} else if slices.Contains(columns, column) {
			return nil, fmt.Errorf("the record names the column %s twice", column.SQL())
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// fill takes a record's values.
func (c *change) fill(row wire.Row, maxPacket int) (err error) {
	if c.key, err = c.pack(row.Key); err != nil {
		return err
	}
	if row.OldKey != nil {
		if !sameNames(row.OldKey, row.Key) {
			return errors.New(`"old_key" and "key" name different columns`)
		} else if c.oldKey, err = c.pack(row.OldKey); err != nil {
			return err
		}
	}
	c.size = tupleSize(c.key, len(c.keyColumns)) + 2*len(c.oldKey)
	if c.op == wire.Delete {
		return nil
	} else if len(row.Row) == 0 {
		return errors.New(`the record has no "row"`)
	}
	for i, at := range c.keyInRow {
		if column := c.keyColumns[i]; at >= 0 && row.Row[at].Value != row.Key[i].Value && spell(column, row.Row[at].Value) != spell(column, row.Key[i].Value) {
			return fmt.Errorf(`"key" and "row" disagree about %s`, column.SQL())
		}
	}
	c.values = make([]wire.Value, len(c.written))
	for i, column := range c.written {
		var v wire.Value
		if at := c.from[i]; at >= 0 {
			v = row.Row[at].Value
		} else {
			v = row.Key[slices.Index(c.keyColumns, column)].Value
		}
		if len(v.Text) > maxPacket {
			return fmt.Errorf("the value for %s has %d bytes, and the target's max_allowed_packet is %d", column.SQL(), len(v.Text), maxPacket)
		}
		if c.values[i], err = fit(column, v); err != nil {
			return fmt.Errorf("the value for %s doesn't fit %s: %w", column.SQL(), column.Type, err)
		}
		c.size += 2*len(v.Text) + valueOverhead
		c.alone = c.alone || isRawText(column, v)
	}
	return nil
}

func (s *shape) pack(key wire.Fields) (tables.Key, error) {
	var room [64]byte
	packed := room[:0]
	for i, column := range s.keyColumns {
		if key[i].Form == wire.Null {
			return "", fmt.Errorf("the key's %s is null, which names no one row", column.SQL())
		} else if column.Numeric() && !isPlainInteger(key[i].Text) && !numberPattern.MatchString(key[i].Text) {
			return "", fmt.Errorf("the key's %s is not a number", column.SQL())
		}
		packed = tables.AppendPacked(packed, spell(column, key[i].Value))
	}
	return tables.Key(packed), nil
}
