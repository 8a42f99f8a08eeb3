package repair

import (
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A change is a row record, checked against the target's schema.
type change struct {
	*shape
	table       *table // known even if the shape isn't
	line        int64
	op          wire.Op
	key, oldKey tables.Key
	values      []wire.Value // of shape.written
	doubles     [][]double   // for each of the values, or nil
	size        int          // at most what it adds to a statement
	alone       bool         // it can't share an UPDATE
	inPart      bool         // other changes of the job are in other streams

	// What locate has found:
	before  image
	renames bool // the row is there under oldKey

	verdict verdict
	reason  error
}

// An image is a row's watched columns, or nil if there is no row.
type image []wire.Value

func (c *change) stop(v verdict, reason error) {
	if c.verdict == clean {
		c.verdict, c.reason = v, reason
	}
}

// isStopped reports a change that is wanted and can't be made.
func isStopped(c *change) bool { return c.verdict != clean && c.verdict != needless }

// standing returns the changes that nothing has stopped.
func standing(changes []*change) []*change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return c.verdict != clean })
}

// present is the key that the row has before the change.
func (c *change) present() tables.Key {
	if c.renames {
		return c.oldKey
	}
	return c.key
}

// after is the row as the change will leave it. A default counts as NULL.
func (c *change) after() image {
	if c.op == wire.Delete {
		return nil
	}
	row := make(image, len(c.table.watched))
	copy(row, c.before)
	for i, column := range c.table.watched {
		if at := slices.Index(c.written, column); at >= 0 {
			row[i] = c.values[at]
		}
	}
	return row
}

// tuple packs some watched columns of a row. It is empty if one is NULL, for
// then neither a unique index nor a foreign key applies.
func (t *table) tuple(row image, columns []*tables.Column) tables.Key {
	if row == nil {
		return ""
	}
	var packed []byte
	for _, column := range columns {
		v := row[slices.Index(t.watched, column)]
		if v.Form == wire.Null {
			return ""
		}
		packed = tables.AppendPacked(packed, column.Canonical(v.Text))
	}
	return tables.Key(packed)
}

// A probe is values that a change gives up or takes, in some columns.
type probe struct {
	*change
	tuple tables.Key
}

// moves returns what changes of one table give up in some columns, and what they take.
func moves(changes []*change, columns []*tables.Column, after func(*change) image) (given, taken []probe) {
	for _, c := range changes {
		from, to := c.table.tuple(c.before, columns), c.table.tuple(after(c), columns)
		if from != to && from != "" {
			given = append(given, probe{c, from})
		}
		if from != to && to != "" {
			taken = append(taken, probe{c, to})
		}
	}
	return given, taken
}
