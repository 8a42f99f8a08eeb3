package repair

import (
	"slices"

	"syncpipe/internal/tables"
)

// Each statement is for changes of one shape. There is no REPLACE and no ON
// DUPLICATE KEY UPDATE: through a second unique index, both hit other rows.

func insertSQL(changes []*change) *tables.Statement {
	first := changes[0]
	st := tables.SQL("INSERT INTO ", first.table.Name.SQL(), " (", tables.NameList(first.written), ") VALUES ").Grow(len(changes) * len(first.written))
	for i, c := range changes {
		st.Separate(i, ",\n").Add("(")
		for at := range c.written {
			c.appendValue(st.Separate(at, ","), at)
		}
		st.Add(")")
	}
	return st
}

// assigned returns the places of the written columns that an UPDATE sets.
func (c *change) assigned() []int {
	var places []int
	for i, column := range c.written {
		if c.renames || !slices.Contains(c.keyColumns, column) {
			places = append(places, i)
		}
	}
	return places
}

// updateSQL takes a change that renames its row only alone.
func updateSQL(changes []*change) *tables.Statement {
	first := changes[0]
	st := tables.SQL("UPDATE ", first.table.Name.SQL(), " SET ")
	var set []*tables.Column
	for n, at := range first.assigned() {
		column := first.written[at]
		set = append(set, column)
		st.Separate(n, ", ").Add(column.SQL(), "=")
		if len(changes) == 1 {
			first.appendValue(st, at)
			continue
		}
		st.Add("CASE")
		for _, c := range changes {
			st.Add("\n  WHEN ").In("", c.keyColumns, c.key).Add(" THEN ").Value(column, c.values[at])
		}
		st.Add(" END")
	}
	return whereNamed(keepStamps(st, first.table, set), changes)
}

// keepStamps keeps ON UPDATE CURRENT_TIMESTAMP from the columns that aren't set.
func keepStamps(st *tables.Statement, t *table, set []*tables.Column) *tables.Statement {
	for _, column := range t.Columns {
		if column.Stamped && !slices.Contains(set, column) {
			st.Add(", ", column.SQL(), "=", column.SQL())
		}
	}
	return st
}

func deleteSQL(changes []*change) *tables.Statement {
	return whereNamed(tables.SQL("DELETE FROM ", changes[0].table.Name.SQL()), changes)
}

func whereNamed(st *tables.Statement, changes []*change) *tables.Statement {
	keys := make([]tables.Key, len(changes))
	for i, c := range changes {
		keys[i] = c.present()
	}
	return st.Add(" WHERE ").In("", changes[0].keyColumns, keys...)
}

// selectSQL reads a list of expressions from the rows that have one of the tuples in a place.
func selectSQL(list string, from place, tuples []tables.Key) *tables.Statement {
	return tables.SQL("SELECT ", list, " FROM ", from.table.SQL(), " WHERE ").In("", from.columns, tuples...)
}
