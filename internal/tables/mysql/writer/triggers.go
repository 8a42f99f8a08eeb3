package writer

import (
	"context"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

var opOfEvent = map[string]wire.Op{"INSERT": wire.Create, "UPDATE": wire.Update, "DELETE": wire.Delete}

// readTriggers takes a folded name. Without the TRIGGER privilege a server may list none, and gives no error.
func (t *Target) readTriggers(ctx context.Context, id tables.Name) (tables.Triggers, error) {
	var triggers tables.Triggers
	st := mysql.SQL("SELECT TRIGGER_NAME, ACTION_TIMING, EVENT_MANIPULATION FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA=")
	rows, err := t.server.Strings(ctx, st.Bind(id.Database).Add(" AND EVENT_OBJECT_TABLE=").Bind(id.Table).Add(" ORDER BY 1"))
	for _, row := range rows {
		for event := range strings.SplitSeq(row[2], ",") { // MariaDB 12 lets a trigger have several
			triggers.Seen = append(triggers.Seen, tables.Trigger{Name: row[0], When: row[1] + " " + event, Op: opOfEvent[event]})
		}
	}
	if err != nil || len(rows) > 0 {
		return triggers, err
	}
	grants, err := t.ownGrants(ctx)
	triggers.Hidden = !grants.Allow("TRIGGER", id)
	return triggers, err
}

// ownGrants asks once, until the grants may have changed. Where the server won't tell, the account counts as having none.
func (t *Target) ownGrants(ctx context.Context) (mysql.Grants, error) {
	if known := t.grants.Load(); known != nil {
		return *known, nil
	}
	grants, err := t.server.Grants(ctx)
	if err != nil && !mysql.IsRefusal(err) {
		return nil, err
	}
	t.grants.Store(&grants)
	return grants, nil
}

func (x *serverTx) Try(ctx context.Context, edit tables.Edit, accept func(stored map[tables.Key][]wire.Value) bool) error {
	if err := x.run(ctx, "SAVEPOINT untried"); err != nil {
		return x.aborted(err)
	}
	readBack, err := x.prepareReadBack(ctx, edit)
	if err != nil {
		return err
	}
	if err := x.Write(ctx, edit); err != nil {
		return err
	}
	// From here an error spoils the transaction, which holds rows that nobody has accepted.
	stored, err := readBack()
	if err == nil && !accept(stored) && edit.Table.Transactional {
		err = x.run(ctx, "ROLLBACK TO SAVEPOINT untried")
	}
	if err != nil {
		return x.aborted(err)
	}
	return nil
}

// prepareReadBack comes before the edit, since rows without a key can be told from their older copies only by counting.
func (x *serverTx) prepareReadBack(ctx context.Context, edit tables.Edit) (func() (map[tables.Key][]wire.Value, error), error) {
	if !edit.IsKeyless() {
		return func() (map[tables.Key][]wire.Value, error) { return x.readBack(ctx, edit) }, nil
	}
	before, err := x.countCompared(ctx, edit)
	return func() (map[tables.Key][]wire.Value, error) { return x.readBackCopies(ctx, edit, before) }, err
}

// readBack returns the compared values of an edit's rows, each under its key as it is stored.
func (x *serverTx) readBack(ctx context.Context, edit tables.Edit) (map[tables.Key][]wire.Value, error) {
	keys := make([]tables.Key, len(edit.Rows))
	for i, row := range edit.Rows {
		keys[i] = row.NewKey
	}
	stored := make(map[tables.Key][]wire.Value, len(keys))
	exact := mysql.NewExactList(slices.Concat(edit.KeyColumns, edit.Compared), edit.KeyColumns)
	keep := func(cells [][]byte) {
		row, _ := exact.Read(cells)
		values := make([]wire.Value, len(edit.Compared))
		for i, column := range edit.Compared {
			values[i] = row.Value(len(edit.KeyColumns)+i, column)
		}
		stored[tables.KeyOf(edit.KeyColumns, cells)] = values
	}
	place := tables.Place{Table: edit.Table.ID, Columns: edit.KeyColumns}
	size := func(key tables.Key) int { return key.Size(len(edit.KeyColumns)) }
	for chunk := range tables.Chunks(keys, tables.KeysPerQuery, x.target.MaxStatement(), size) {
		// Under REPEATABLE READ, only a locking read is sure to show a row that the edit has left as it was.
		if err := x.query(ctx, selectSQL(exact.SQL, place, chunk), exclusiveLock, keep); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// Try only prints the edit: what a trigger would do can't be known without running it.
func (x *scriptTx) Try(ctx context.Context, edit tables.Edit, _ func(map[tables.Key][]wire.Value) bool) error {
	return x.Write(ctx, edit)
}
