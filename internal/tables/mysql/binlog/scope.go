// Package binlog follows the binary log of a MySQL or MariaDB server, and names the rows that have changed.
package binlog

import (
	"context"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Scope says what a change to one side's tables means to a job. A feed calls it from one
// goroutine, and its names are folded as the server folds them. An error ends the feed.
type Scope interface {
	// Units returns the units that a change to a table could alter, through cascades too.
	// The table may be new, or gone.
	Units(ctx context.Context, name tables.Name) ([]string, error)
	// Mapping is asked for each table that has units, and again whenever its schema may have changed.
	Mapping(ctx context.Context, table *tables.Table) (Mapping, error)
	// Databases returns those that the job reaches, or nil if any database might.
	Databases(ctx context.Context) ([]string, error)
	// Forget says that definitions have changed, so that earlier answers may no longer hold.
	Forget()
}

// A Mapping turns the changed rows of one table into items.
type Mapping struct {
	// Columns are those of the table's that Items needs.
	Columns []*tables.Column
	// Items returns false if the row's images don't say enough. That is a gap for the table's units, as is a nil Items.
	Items func(row Row) (items []finder.Item, ok bool)
	// Stale, if set, reports whether the Mapping must be asked for again, as after a change on the other side.
	Stale func() bool
}

// A Row is one inserted, updated or deleted row. An insert has no Before, and a delete no After.
// Each has a Cell for each of the Mapping's columns.
type Row struct {
	Before, After []Cell
}

// A Cell is a column's value in an image of a row.
type Cell struct {
	// Value is NULL or a String: the Canonical form of the text that mysql.Select gives for the column.
	wire.Value
	// Known is false if the log has left the column out, or has a value that can't be spelled exactly.
	Known bool
	// Untouched marks a cell of After that the update has not set. It is then a copy of the cell in Before.
	Untouched bool
}
