package writer

import (
	"slices"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// editSQL spells an edit. There is no REPLACE and no ON DUPLICATE KEY UPDATE:
// through a second unique index, both hit other rows.
func (t *Target) editSQL(edit tables.Edit) *mysql.Statement {
	switch edit.Op {
	case wire.Create:
		return t.addInsert(mysql.SQL(), edit)
	case wire.Update:
		return whereKeys(t.updateSQL(edit), edit)
	default:
		return whereKeys(mysql.SQL("DELETE FROM ", edit.Table.Name.Quoted()), edit)
	}
}

// editScript spells an edit for the mysql client.
func (t *Target) editScript(edit tables.Edit) (script []byte) {
	if edit.IsKeyless() && edit.Op == wire.Delete {
		statements, _ := removalSQL(edit)
		for _, st := range statements {
			script = append(script, st.Script()...)
		}
		return script
	}
	script = t.editSQL(edit).Script()
	if count := errorValues(edit); count > 0 {
		return laxScript(script, count)
	}
	return script
}

func (t *Target) addInsert(st *mysql.Statement, edit tables.Edit) *mysql.Statement {
	st.Add("INSERT INTO ", edit.Table.Name.Quoted(), " (", tables.NameList(edit.Columns), ") VALUES ")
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

// updateSQL has a CASE for each column if there are several rows, so that one statement serves them all.
func (t *Target) updateSQL(edit tables.Edit) *mysql.Statement {
	st := mysql.SQL("UPDATE ", edit.Table.Name.Quoted(), " SET ")
	first := edit.Rows[0]
	keepsKey := first.Key == first.NewKey
	var assigned []*tables.Column
	for at, column := range edit.Columns {
		if keepsKey && slices.Contains(edit.KeyColumns, column) {
			continue
		}
		st.Separate(len(assigned), ", ").Add(column.Quoted(), "=")
		assigned = append(assigned, column)
		if len(edit.Rows) == 1 {
			t.addValue(st, column, first.Values[at])
			continue
		}
		st.Add("CASE")
		for _, row := range edit.Rows {
			st.Add("\n  WHEN ").In(edit.KeyColumns, row.Key).Add(" THEN ").Value(column, row.Values[at])
		}
		st.Add(" END")
	}
	// Assigning a column to itself keeps ON UPDATE CURRENT_TIMESTAMP from it.
	for _, column := range edit.Table.Columns {
		if column.Stamped && !slices.Contains(assigned, column) {
			st.Add(", ", column.Quoted(), "=", column.Quoted())
		}
	}
	return st
}

// whereKeys limits a statement to the edit's rows, in their order if that matters.
func whereKeys(st *mysql.Statement, edit tables.Edit) *mysql.Statement {
	keys := make([]tables.Key, len(edit.Rows))
	for i, row := range edit.Rows {
		keys[i] = row.Key
	}
	st.Add(" WHERE ").In(edit.KeyColumns, keys...)
	if !edit.Ordered || len(keys) == 1 {
		return st
	}
	// The server checks constraints after each row, not after the statement.
	st.Add("\n  ORDER BY CASE")
	for i, key := range keys {
		st.Add(" WHEN ").In(edit.KeyColumns, key).Add(" THEN ", strconv.Itoa(i))
	}
	return st.Add(" END")
}
