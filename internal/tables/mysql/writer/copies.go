package writer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// storedHash tells apart the rows that a record names if they differ in a spelling, or in what a constraint sees.
func storedHash(table *tables.LinkedTable, columns []*tables.Column) string {
	others := slices.DeleteFunc(slices.Clone(table.Watched), func(c *tables.Column) bool { return slices.Contains(columns, c) })
	return mysql.ExactHash(slices.Concat(columns, others))
}

func (x *serverTx) Copies(ctx context.Context, op wire.Op, table *tables.LinkedTable, columns []*tables.Column, rows [][]wire.Value) (map[tables.Key][]tables.StoredCopies, error) {
	x.undoable = table.Transactional
	if op != wire.Create {
		return x.scanForCopies(ctx, table, columns, rows)
	}
	possible, err := x.target.census.possible(ctx, x.link, table, columns, rows)
	if err != nil {
		return nil, x.classify(ctx, err)
	}
	return x.scanForCopies(ctx, table, columns, possible)
}

func (x *serverTx) scanForCopies(ctx context.Context, table *tables.LinkedTable, columns []*tables.Column, rows [][]wire.Value) (map[tables.Key][]tables.StoredCopies, error) {
	found := make(map[tables.Key][]tables.StoredCopies, len(rows))
	if len(rows) == 0 {
		return found, nil
	}
	for _, row := range rows {
		found[tables.ExactKey(columns, row)] = nil
	}
	list := mysql.NewExactList(columns, nil)
	st := mysql.SQL("SELECT ", storedHash(table, columns), ",COUNT(*),", list.SQL)
	if len(table.Watched) > 0 {
		st.Add(",", mysql.SelectList(table.Watched))
	}
	st.Add(" FROM ", table.Name.Quoted(), " WHERE ").Like(columns, rows)
	values := make([]wire.Value, len(columns))
	err := x.query(ctx, st.Add(" GROUP BY 1 ORDER BY NULL"), exclusiveLock, func(cells [][]byte) {
		row, watched := list.Read(cells[2:])
		for i, column := range columns {
			values[i] = row.Value(i, column)
		}
		key := tables.ExactKey(columns, values)
		if _, wanted := found[key]; !wanted {
			return
		}
		stored := tables.StoredCopies{Hash: string(cells[0]), Image: make(tables.Image, len(watched))}
		stored.Count, _ = strconv.ParseInt(string(cells[1]), 10, 64)
		for i, column := range table.Watched {
			stored.Image[i] = tables.Row{Values: watched}.Value(i, column)
		}
		found[key] = append(found[key], stored)
	})
	return found, x.classify(ctx, err)
}

func comparedValues(edit tables.Edit, row tables.RowEdit) []wire.Value {
	values := make([]wire.Value, len(edit.Compared))
	for i, column := range edit.Compared {
		values[i] = row.Values[slices.Index(edit.Columns, column)]
	}
	return values
}

// countCompared counts the table's rows that equal those of an insert in the compared columns, by the ExactKey of those.
func (x *serverTx) countCompared(ctx context.Context, edit tables.Edit) (map[tables.Key]int64, error) {
	var rows [][]wire.Value
	for i, row := range edit.Rows {
		if i == 0 || row.Key != edit.Rows[i-1].Key {
			rows = append(rows, comparedValues(edit, row))
		}
	}
	found, err := x.scanForCopies(ctx, edit.Table, edit.Compared, rows)
	counts := make(map[tables.Key]int64, len(found))
	for key, list := range found {
		for _, stored := range list {
			counts[key] += stored.Count
		}
	}
	return counts, err
}

// readBackCopies is readBack for an insert without a key. It leaves out the rows whose number has not grown by as many as went in.
func (x *serverTx) readBackCopies(ctx context.Context, edit tables.Edit, before map[tables.Key]int64) (map[tables.Key][]wire.Value, error) {
	after, err := x.countCompared(ctx, edit)
	for _, row := range edit.Rows {
		after[tables.ExactKey(edit.Compared, comparedValues(edit, row))]--
	}
	stored := map[tables.Key][]wire.Value{}
	for _, row := range edit.Rows {
		values := comparedValues(edit, row)
		if key := tables.ExactKey(edit.Compared, values); after[key] >= before[key] {
			stored[row.NewKey] = values
		}
	}
	return stored, err
}

// removalSQL spells a delete from a table without a key, which takes one scan however many rows it names.
// LIMIT can't leave some copies of each of several rows, so such a row gets a variable that counts down.
func removalSQL(edit tables.Edit) (statements []*mysql.Statement, total int64) {
	var rows [][]wire.Value
	var removals []tables.Removal
	for _, row := range edit.Rows {
		rows, removals = append(rows, row.Values), append(removals, row.Removals...)
	}
	var counters []string
	st := mysql.SQL("DELETE FROM ", edit.Table.Name.Quoted(), " WHERE ")
	st.Like(edit.Columns, rows)
	st.Add("\n  AND CASE ", storedHash(edit.Table, edit.Columns))
	for _, removal := range removals {
		total += removal.Count
		st.Add("\n  WHEN ").Bind(removal.From.Hash).Add(" THEN ")
		if removal.Count == removal.From.Count || len(removals) == 1 {
			st.Add("TRUE")
			continue
		}
		counter := "@surplus" + strconv.Itoa(len(counters))
		counters = append(counters, fmt.Sprintf("%s=%d", counter, removal.Count))
		st.Add("(", counter, ":=", counter, "-1)>=0")
	}
	st.Add(" ELSE FALSE END LIMIT ", strconv.FormatInt(total, 10))
	if len(counters) > 0 {
		statements = append(statements, mysql.SQL("SET ", strings.Join(counters, ", ")))
	}
	return append(statements, st), total
}

func (x *serverTx) removeCopies(ctx context.Context, edit tables.Edit) error {
	statements, total := removalSQL(edit)
	for _, st := range statements {
		if err := st.Exec(ctx, x.link); err != nil {
			return x.classify(ctx, err)
		}
	}
	var removed string
	if err := x.query(ctx, mysql.SQL("SELECT ROW_COUNT()"), noLock, func(cells [][]byte) { removed = string(cells[0]) }); err != nil {
		return x.aborted(err)
	}
	if removed != strconv.FormatInt(total, 10) { // an engine without row locks has let another client in
		return tables.WithCause(tables.Transient, fmt.Errorf("%s has changed meanwhile: %s of %d rows were there to delete", edit.Table.Name, removed, total))
	}
	return nil
}

// Copies lists the rows that the script itself inserts without a hash, which only the server could give them.
func (x *scriptTx) Copies(ctx context.Context, op wire.Op, table *tables.LinkedTable, columns []*tables.Column, rows [][]wire.Value) (found map[tables.Key][]tables.StoredCopies, err error) {
	found = map[tables.Key][]tables.StoredCopies{}
	if !x.isPlanned(table.ID) {
		if found, err = x.server.Copies(ctx, op, table, columns, rows); err != nil {
			return nil, err
		}
	}
	scope := rowScope(table, columns)
	for _, row := range rows {
		key := tables.ExactKey(columns, row)
		for i, stored := range found[key] {
			found[key][i].Count += x.script.overlay.countChange(scope, tables.Key(stored.Hash))
		}
		inserted := tables.StoredCopies{Count: x.script.overlay.countChange("inserted "+scope, key), Image: table.Written(nil, columns, row)}
		found[key] = slices.DeleteFunc(append(found[key], inserted), func(stored tables.StoredCopies) bool { return stored.Count == 0 })
	}
	return found, x.script.overlay.failure()
}

// recordCopies tells the overlay which rows an edit without a key adds or removes.
func (x *scriptTx) recordCopies(edit tables.Edit) {
	scope := rowScope(edit.Table, edit.Columns)
	for _, row := range edit.Rows {
		if edit.Op == wire.Create {
			x.script.overlay.addToCount("inserted "+scope, row.Key, 1)
		}
		for _, removal := range row.Removals {
			x.script.overlay.addToCount(scope, tables.Key(removal.From.Hash), -removal.Count)
		}
	}
}
