package tables

import (
	"context"

	"syncpipe/internal/wire"
)

// A TxMode says what a transaction does about foreign keys.
type TxMode int

const (
	// Reading takes no locks, and writes nothing.
	Reading TxMode = iota
	// Checked has the server check foreign keys. The caller sees to it that none cascades.
	Checked
	// Cascading is Checked, but lets foreign keys act on other rows.
	Cascading
	// Unchecked has the server ignore foreign keys.
	Unchecked
)

// A Tx is one transaction on the target or, in a dry run, a part of the script.
// It goes on after an error that fails only a statement (see Cause), and must be rolled back after any other.
type Tx interface {
	// Lock returns the rows that the keys may mean, each under its key as it is stored.
	Lock(ctx context.Context, table *LinkedTable, keyColumns []*Column, keys []Key) (map[Key]Image, error)
	// Copies is Lock for rows without a key, in one pass over the table. op is what the caller means to do.
	// It returns the copies of each row, as the columns' values name it, under its ExactKey.
	Copies(ctx context.Context, op wire.Op, table *LinkedTable, columns []*Column, rows [][]wire.Value) (map[Key][]StoredCopies, error)
	// Seen describes the rows that Lock returns, as a finder does on a replica.
	Seen(ctx context.Context, table *LinkedTable, keyColumns []*Column, keys []Key) (map[Key]Seen, error)
	// Count returns how many rows have each value in a place. A missing table has none.
	Count(ctx context.Context, in Place, values []Key) ([]int64, error)
	// Distinct returns the values that other columns have in the rows with one of some values in a place. It leaves out NULL.
	Distinct(ctx context.Context, columns []*Column, in Place, values []Key) ([]Key, error)
	// Fold spells alike those values that the columns' collations take as equal.
	Fold(ctx context.Context, columns []*Column, values []Key) ([]Key, error)
	// Highest returns the whole part of a column's highest number, or 0.
	Highest(ctx context.Context, table Name, column *Column) (int64, error)
	// Relations reads the foreign keys as they are now.
	Relations(ctx context.Context) (*Relations, error)
	// RecentRelations is cheaper: it reuses a recent reading if the server has begun no statement since that could add a key.
	RecentRelations(ctx context.Context) (*Relations, error)
	// Write makes an edit in one statement.
	Write(ctx context.Context, edit Edit) error
	// Try is Write for an insert or update whose rows are then read back. accept gets the values of the
	// Compared columns under each row's key. If it returns false, the edit is undone where the table can roll back.
	Try(ctx context.Context, edit Edit, accept func(stored map[Key][]wire.Value) bool) error
	// Enforces reports whether Write refuses an edit that breaks a constraint. A script can't.
	Enforces() bool
	Commit() error
	Rollback()
}

// An Edit inserts, updates or deletes some rows of a table.
type Edit struct {
	Op         wire.Op
	Table      *LinkedTable
	KeyColumns []*Column
	// Columns are those that each row has a value for.
	Columns []*Column
	// Compared are those of Columns that a trigger must not change.
	Compared []*Column
	// ComparedIsGuess says that the user may have left any of those to a trigger, except the key.
	ComparedIsGuess bool
	// Generated are watched columns that the server computes, and whose new values the rows predict.
	Generated []*Column
	Rows      []RowEdit
	// Ordered says that the rows must be updated or deleted in this order. Inserts always are.
	Ordered bool
	// Bulk says that more inserts of this size are likely to follow.
	Bulk bool
	// UnseenReferrers says that only the server's own check can tell whether rows refer to what the edit takes away.
	UnseenReferrers bool
}

// A RowEdit is one row of an Edit.
type RowEdit struct {
	// Key names the row before the edit, and NewKey after it. An update that makes them differ has one row.
	Key, NewKey       Key
	Values, Generated []wire.Value
	// Before is the row as Lock gave it.
	Before Image
	// Removals are the copies that a delete without a key takes away.
	Removals []Removal
}

// IsKeyless reports whether the rows are named by their values alone.
func (e Edit) IsKeyless() bool { return len(e.KeyColumns) == 0 }

// After returns a row as the edit leaves it.
func (e Edit) After(row RowEdit) Image {
	if e.Op == wire.Delete {
		return nil
	}
	after := e.Table.Written(row.Before, e.Columns, row.Values)
	e.Table.Set(after, e.Generated, row.Generated)
	return after
}
