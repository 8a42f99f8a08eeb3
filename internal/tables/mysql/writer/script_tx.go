package writer

import (
	"cmp"
	"context"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// A scriptTx is a part of a script. It is printed when it commits, since what is printed can't be taken back.
type scriptTx struct {
	script     *Script
	server     *serverTx // only reads
	mode       tables.TxMode
	statements *spill.Log
	// toGuard are the foreign keys that the statements could break, and no earlier one could.
	toGuard []*tables.ForeignKey
}

// Begin starts a part of the script.
func (s *Script) Begin(_ context.Context, mode tables.TxMode) (tables.Tx, error) {
	return &scriptTx{script: s, server: s.target.readingTx(), mode: mode, statements: spill.NewLog(overlayMemory)}, nil
}

func (*scriptTx) Enforces() bool { return false }

// isPlanned reports a table that only the script creates, and that the server can't be asked about.
func (x *scriptTx) isPlanned(table tables.Name) bool { return x.script.planned[table] != nil }

func (x *scriptTx) Lock(ctx context.Context, table *tables.LinkedTable, keyColumns []*tables.Column, keys []tables.Key) (rows map[tables.Key]tables.Image, err error) {
	rows = map[tables.Key]tables.Image{}
	if !x.isPlanned(table.ID) {
		if rows, err = x.server.Lock(ctx, table, keyColumns, keys); err != nil {
			return nil, err
		}
	}
	scope := rowScope(table, keyColumns)
	for _, key := range keys {
		if row, touched := x.script.overlay.row(scope, key); touched {
			rows[key] = row
		}
	}
	return rows, x.script.overlay.failure()
}

func (x *scriptTx) Count(ctx context.Context, in tables.Place, values []tables.Key) (counts []int64, err error) {
	counts = make([]int64, len(values))
	if !x.isPlanned(in.Table) {
		if counts, err = x.server.Count(ctx, in, values); err != nil {
			return nil, err
		}
	}
	folded, err := x.Fold(ctx, in.Columns, values)
	if err != nil {
		return nil, err
	}
	scope := valueScope(in)
	for i, value := range folded {
		counts[i] += x.script.overlay.countChange(scope, value)
	}
	return counts, x.script.overlay.failure()
}

// Distinct leaves out the script's own changes.
func (x *scriptTx) Distinct(ctx context.Context, columns []*tables.Column, in tables.Place, values []tables.Key) ([]tables.Key, error) {
	if x.isPlanned(in.Table) {
		return nil, nil
	}
	return x.server.Distinct(ctx, columns, in, values)
}

func (x *scriptTx) Fold(ctx context.Context, columns []*tables.Column, values []tables.Key) ([]tables.Key, error) {
	return x.server.Fold(ctx, columns, values)
}

func (x *scriptTx) Highest(ctx context.Context, table tables.Name, column *tables.Column) (int64, error) {
	if x.isPlanned(table) {
		return 0, nil
	}
	return x.server.Highest(ctx, table, column)
}

func (x *scriptTx) Relations(ctx context.Context) (*tables.Relations, error) {
	return x.script.Relations(ctx)
}

func (x *scriptTx) RecentRelations(ctx context.Context) (*tables.Relations, error) {
	return x.server.RecentRelations(ctx)
}

func (x *scriptTx) Write(ctx context.Context, edit tables.Edit) error {
	after := make([]tables.Image, len(edit.Rows))
	for i, row := range edit.Rows {
		after[i] = edit.After(row)
	}
	if err := x.recordValues(ctx, edit, after); err != nil {
		return err
	}
	x.recordRows(edit, after)
	_, err := x.statements.Add(x.spell(edit))
	return cmp.Or(tables.WithCause(tables.Fatal, err), x.script.overlay.failure())
}

// recordValues tells the overlay which values of the table's constraints come and go. after has the rows as the edit leaves them.
func (x *scriptTx) recordValues(ctx context.Context, edit tables.Edit, after []tables.Image) error {
	counted := map[scope]bool{} // a unique index and a foreign key often share their columns
	for _, constraint := range edit.Table.Constraints {
		values, counts := movedValues(edit, after, constraint)
		if len(values) == 0 && !constraint.HasGeneratedColumn() {
			continue
		}
		if err := x.noteForeignKey(ctx, constraint.ForeignKey); err != nil {
			return err
		}
		scope := valueScope(tables.Place{Table: edit.Table.ID, Columns: constraint.Columns, Prefixes: constraint.Holders.Prefixes})
		if counted[scope] {
			continue
		}
		counted[scope] = true
		folded, err := x.Fold(ctx, constraint.Columns, values)
		if err != nil {
			return err
		}
		for i, value := range folded {
			x.script.overlay.addToCount(scope, value, counts[i])
		}
	}
	return nil
}

// recordRows tells the overlay what is under each key after the edit.
func (x *scriptTx) recordRows(edit tables.Edit, after []tables.Image) {
	if edit.IsKeyless() {
		x.recordCopies(edit)
		return
	}
	scope := rowScope(edit.Table, edit.KeyColumns)
	for i, row := range edit.Rows {
		if row.Key != row.NewKey {
			x.script.overlay.setRow(scope, row.Key, nil)
		}
		x.script.overlay.setRow(scope, row.NewKey, after[i])
	}
}

// spell returns an edit's SQL. If rows that the account can't see may refer to the edited ones, it turns the server's checks on.
// The keys that are known could then cascade too, so the script first makes sure that they have no rows to act on.
func (x *scriptTx) spell(edit tables.Edit) []byte {
	statement := x.script.target.editScript(edit)
	if !edit.UnseenReferrers || x.mode != tables.Checked {
		return statement
	}
	var guards []byte
	for _, constraint := range edit.Table.Constraints {
		if constraint.Kind == tables.ParentEnd {
			guards = append(guards, guardAgainstReferrers(edit, constraint)...)
		}
	}
	return slices.Concat(guards, []byte("SET foreign_key_checks=1;\n"), statement, []byte("SET foreign_key_checks=0;\n"))
}

// guardAgainstReferrers returns a statement that fails if any row refers to a value that the edit takes away.
func guardAgainstReferrers(edit tables.Edit, key *tables.Constraint) []byte {
	var values, rows []tables.Key
	for _, row := range edit.Rows {
		rows = append(rows, row.Key)
		before, after := edit.Table.ValueIn(row.Before, key), edit.Table.ValueIn(edit.After(row), key)
		if before != "" && before != after {
			values = append(values, before)
		}
	}
	if len(values) == 0 {
		return nil
	}
	st := mysql.SQL("SET @guard=(SELECT 1 UNION SELECT 2 FROM ", key.Referrers.Table.Quoted(), " WHERE ").In(key.Referrers.Columns, values...)
	if key.Referrers.Table == edit.Table.ID && !edit.IsKeyless() { // the edit's own rows are in a safe order
		st.Add(" AND (").In(edit.KeyColumns, rows...).Add(") IS NOT TRUE")
	}
	return append([]byte("-- Fails with \"more than 1 row\" if a row would lose its parent.\n"), st.Add(")").Script()...)
}

// movedValues returns the values that leave a constraint's columns, with a negative count, and those that enter them, with 1.
func movedValues(edit tables.Edit, after []tables.Image, constraint *tables.Constraint) (values []tables.Key, counts []int64) {
	for i, row := range edit.Rows {
		if edit.IsKeyless() && edit.Op == wire.Delete {
			for _, removal := range row.Removals {
				if from := edit.Table.ValueIn(removal.From.Image, constraint); from != "" {
					values, counts = append(values, from), append(counts, -removal.Count)
				}
			}
			continue
		}
		from, to := edit.Table.ValueIn(row.Before, constraint), edit.Table.ValueIn(after[i], constraint)
		if from != to && from != "" {
			values, counts = append(values, from), append(counts, -1)
		}
		if from != to && to != "" {
			values, counts = append(values, to), append(counts, 1)
		}
	}
	return values, counts
}

// noteForeignKey has the orphans of a key counted, since an edit may break it. key is nil for a unique index.
func (x *scriptTx) noteForeignKey(ctx context.Context, key *tables.ForeignKey) error {
	if key == nil || x.script.isGuarded(key) || containsKey(x.toGuard, key) {
		return nil
	}
	// The count of orphans would fail without the parent's table.
	parent, err := x.script.Table(ctx, key.Parent)
	if parent != nil {
		x.toGuard = append(x.toGuard, key)
	}
	return err
}

func (x *scriptTx) Commit() error {
	defer x.statements.Close()
	x.script.overlay.commit()
	if x.statements.Len() == 0 {
		return nil
	}
	x.script.begin()
	for _, key := range x.toGuard {
		x.script.guard(key)
	}
	if x.mode == tables.Cascading {
		x.script.print("SET foreign_key_checks=1")
	}
	for number := range x.statements.Len() {
		statement, err := x.statements.Get(number)
		x.script.err = cmp.Or(x.script.err, err) // the script then never gets its COMMIT
		x.script.write(statement)
	}
	if x.mode == tables.Cascading {
		x.script.print("SET foreign_key_checks=0")
	}
	return x.script.failure()
}

func (x *scriptTx) Rollback() {
	x.statements.Close()
	x.script.overlay.rollback()
}
