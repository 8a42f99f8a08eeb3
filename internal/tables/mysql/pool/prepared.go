package pool

import (
	"context"
	"database/sql/driver"
)

// Arguments are all the values for a prepared statement, which may take a pointer to them as its one argument.
// That spares database/sql copying and converting each of thousands. They must have types that the driver can send.
type Arguments []driver.NamedValue

// Add appends a value.
func (a *Arguments) Add(value driver.Value) {
	*a = append(*a, driver.NamedValue{Ordinal: len(*a) + 1, Value: value})
}

// Reset empties the list, and keeps its memory.
func (a *Arguments) Reset() {
	clear(*a)
	*a = (*a)[:0]
}

// driverStmt is what the driver's prepared statements can do.
type driverStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
	driver.NamedValueChecker
}

// A prepared is a statement that takes Arguments as well as single values.
// database/sql passes those when it prepares a statement that the driver can't spell out.
type prepared struct{ driverStmt }

// NumInput leaves it to the driver to count the values.
func (prepared) NumInput() int { return -1 }

func (p prepared) CheckNamedValue(arg *driver.NamedValue) error {
	if _, isList := arg.Value.(*Arguments); isList {
		return nil
	}
	return p.driverStmt.CheckNamedValue(arg)
}

func (p prepared) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 1 {
		if list, isList := args[0].Value.(*Arguments); isList {
			args = *list
		}
	}
	return p.driverStmt.ExecContext(ctx, args)
}
