package pool

import (
	"context"
	"database/sql/driver"
)

// A lease is what database/sql takes for a connection. It gets a real one from
// the pool with its first statement, when it is known whether that may wait.
type lease struct {
	pool *Pool
	held *connection
	// reusable is set while database/sql has it idle and in good order.
	// One that a caller has spoiled with ErrBadConn is closed without that check.
	reusable bool
}

// hold gets a real connection with take, unless the lease has one.
func (l *lease) hold(ctx context.Context, take func(context.Context) (*connection, error)) (err error) {
	l.reusable = false
	if l.held == nil {
		l.held, err = take(ctx)
	}
	return err
}

func (l *lease) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := l.hold(ctx, l.pool.take); err != nil {
		return nil, err
	}
	return l.held.driver.QueryContext(ctx, query, args)
}

func (l *lease) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if err := l.hold(ctx, l.pool.take); err != nil {
		return nil, err
	}
	return l.held.driver.ExecContext(ctx, query, args)
}

func (l *lease) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if err := l.hold(ctx, l.pool.take); err != nil {
		return nil, err
	}
	return l.held.driver.BeginTx(ctx, options)
}

// PrepareContext doesn't wait. A statement is prepared on the pool only for
// speed, by a transaction that may itself hold the only connection.
func (l *lease) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if err := l.hold(ctx, l.pool.tryTake); err != nil {
		return nil, err
	}
	statement, err := l.held.driver.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return prepared{statement.(driverStmt)}, nil
}

func (l *lease) Prepare(query string) (driver.Stmt, error) {
	return l.PrepareContext(context.Background(), query)
}

func (l *lease) Begin() (driver.Tx, error) {
	return l.BeginTx(context.Background(), driver.TxOptions{})
}

func (l *lease) CheckNamedValue(value *driver.NamedValue) error {
	if l.held != nil {
		return l.held.driver.CheckNamedValue(value)
	}
	l.pool.mu.Lock()
	checker := l.pool.checker // it is set, since the first statement on a server has no arguments
	l.pool.mu.Unlock()
	return checker.CheckNamedValue(value)
}

func (l *lease) ResetSession(ctx context.Context) error {
	l.reusable = false
	return l.held.driver.ResetSession(ctx)
}

func (l *lease) IsValid() bool {
	l.reusable = l.held != nil && l.held.driver.IsValid()
	return l.reusable
}

func (l *lease) Close() error {
	if l.held != nil {
		l.pool.giveBack(l.held, l.reusable)
		l.held = nil
	}
	return nil
}
