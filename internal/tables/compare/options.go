package compare

import (
	"fmt"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
)

// Options say what to compare, and how hard to work the servers.
type Options struct {
	// Tables are the operands: db.table or db.*.
	Tables []string
	// TargetTable is the table's name on the target, if another, or DB.* for another database.
	TargetTable string
	// Where is the user's condition for both sides. TargetWhere, if set, replaces it on the target.
	Where, TargetWhere string
	Columns            ColumnOptions

	// Jobs is how many blocks are compared at a time.
	Jobs int
	// BlockSize is the most rows in a block, or 0 to follow the servers' speed.
	BlockSize int
	// TransferSize is the fewest rows in a bucket.
	TransferSize int
	Hash         tables.Hash
	MaxLoad      []Load
}

// ColumnOptions choose columns by name. An empty list leaves the choice to the schema.
type ColumnOptions struct {
	// Key identifies a row. It is always synced and compared.
	Key []string
	// Synced are the only columns to compare and copy. Ignored are neither compared nor copied.
	Synced, Ignored []string
	// Compared are the only synced columns to compare. NotCompared are only copied.
	Compared, NotCompared []string
}

// A Load is a ceiling for one of a server's status variables.
type Load struct {
	variable string
	most     float64
}

// UnmarshalText reads a flag's value.
func (l *Load) UnmarshalText(text []byte) error {
	variable, limit, _ := strings.Cut(string(text), "=")
	most, err := strconv.ParseUint(strings.TrimSpace(limit), 10, 64)
	if err != nil || variable == "" {
		return fmt.Errorf("want a status variable and its limit, as in Threads_running=25, got %q", text)
	}
	*l = Load{strings.TrimSpace(variable), float64(most)}
	if strings.EqualFold(l.variable, "Threads_running") && most == 0 {
		return fmt.Errorf("%s would wait for ever: the query that asks is a running thread", text)
	}
	return nil
}
