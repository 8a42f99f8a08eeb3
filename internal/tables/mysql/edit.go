package mysql

import (
	"slices"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// editSQL spells an edit. There is no REPLACE and no ON DUPLICATE KEY UPDATE:
// through a second unique index, both hit other rows.
func (t *Target) editSQL(edit tables.Edit) *tables.Statement {
	switch edit.Op {
	case wire.Create:
		return t.insertSQL(edit)
	case wire.Update:
		return whereNamed(t.updateSQL(edit), edit)
	default:
		return whereNamed(tables.SQL("DELETE FROM ", edit.Table.Name.SQL()), edit)
	}
}

func (t *Target) insertSQL(edit tables.Edit) *tables.Statement {
	st := tables.SQL("INSERT INTO ", edit.Table.Name.SQL(), " (", tables.NameList(edit.Columns), ") VALUES ")
	st.Grow(len(edit.Rows) * len(edit.Columns))
	for i, row := range edit.Rows {
		st.Separate(i, ",\n").Add("(")
		for at, column := range edit.Columns {
			t.addValue(st.Separate(at, ","), column, row.Values[at])
		}
		st.Add(")")
	}
	return st
}

func (t *Target) updateSQL(edit tables.Edit) *tables.Statement {
	st := tables.SQL("UPDATE ", edit.Table.Name.SQL(), " SET ")
	first := edit.Rows[0]
	var assigned []*tables.Column
	for at, column := range edit.Columns {
		if first.Key == first.NewKey && slices.Contains(edit.KeyColumns, column) {
			continue
		}
		st.Separate(len(assigned), ", ").Add(column.SQL(), "=")
		assigned = append(assigned, column)
		if len(edit.Rows) == 1 {
			t.addValue(st, column, first.Values[at])
			continue
		}
		st.Add("CASE")
		for _, row := range edit.Rows {
			st.Add("\n  WHEN ").In("", edit.KeyColumns, row.Key).Add(" THEN ").Value(column, row.Values[at])
		}
		st.Add(" END")
	}
	// Assigning a column to itself keeps ON UPDATE CURRENT_TIMESTAMP from it.
	for _, column := range edit.Table.Columns {
		if column.Stamped && !slices.Contains(assigned, column) {
			st.Add(", ", column.SQL(), "=", column.SQL())
		}
	}
	return st
}

func whereNamed(st *tables.Statement, edit tables.Edit) *tables.Statement {
	keys := make([]tables.Key, len(edit.Rows))
	for i, row := range edit.Rows {
		keys[i] = row.Key
	}
	st.Add(" WHERE ").In("", edit.KeyColumns, keys...)
	if !edit.Ordered || len(keys) == 1 {
		return st
	}
	// The server checks constraints after each row, not after the statement.
	st.Add("\n  ORDER BY CASE")
	for i, key := range keys {
		st.Add(" WHEN ").In("", edit.KeyColumns, key).Add(" THEN ", strconv.Itoa(i))
	}
	return st.Add(" END")
}
