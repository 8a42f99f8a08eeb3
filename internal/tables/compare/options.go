package compare

import (
	"time"

	"syncpipe/internal/tables"
)

// Options say what to compare, and how hard to work the servers.
type Options struct {
	// Tables are the operands: db.table, where either part may have wildcards.
	Tables []string
	// Excluded are patterns for the tables to leave out.
	Excluded []string
	// TargetTable is the table's name on the target, if another, or DB.* for another database.
	TargetTable string
	// Where is the user's condition for both sides. TargetWhere, if set, replaces it on the target.
	Where, TargetWhere string
	Columns            ColumnOptions
	// Schema also compares definitions, and the objects that belong with the tables.
	Schema bool

	// Jobs is how many blocks are compared at a time.
	Jobs int
	// BlockSize is the most rows in a block, or 0 to follow the servers' speed.
	BlockSize int
	// TransferSize is the fewest rows in a bucket.
	TransferSize int
	Hash         tables.Hash
	MaxLoad      []Load
	// MaxLag pauses the scan while a server that is a replica lags more. 0 is no limit.
	MaxLag time.Duration

	// NameEqualTables gives a line of the log to each table, and not only to those that differ.
	NameEqualTables bool
}

// ColumnOptions choose columns by name or, except for Key, as table.column. An empty list leaves the choice to the schema.
type ColumnOptions struct {
	// Key identifies a row. It is always synced and compared.
	Key []string
	// Synced are the only columns to compare and copy. Ignored are neither compared nor copied.
	Synced, Ignored []string
	// Compared are the only synced columns to compare. NotCompared are only copied.
	Compared, NotCompared []string
}
