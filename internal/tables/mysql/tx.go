package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"

	"syncpipe/internal/tables"
)

// A serverTx is a transaction that the server runs.
type serverTx struct {
	target *Target
	// link is tx, or the pool for a transaction that only reads. That has neither conn nor tx.
	link tables.Link
	conn *sql.Conn
	tx   *sql.Tx
	// undoable says that the engine of the tables in use can roll back.
	undoable bool
	// impatient says that locks are hardly awaited any more.
	impatient bool
}

// Begin starts a transaction. Until it ends, the caller must ask the Target
// nothing else: the server may allow only one connection.
func (t *Target) Begin(ctx context.Context, mode tables.TxMode) (tables.Tx, error) {
	if mode == tables.Reading {
		return t.readingTx(), nil
	}
	conn, err := t.server.DB.Conn(ctx)
	if err != nil {
		return nil, classify(t.server.Wrap(err))
	}
	options := &sql.TxOptions{}
	if t.readCommitted {
		options.Isolation = sql.LevelReadCommitted
	}
	tx, err := conn.BeginTx(ctx, options)
	if err != nil {
		_ = conn.Close() // no work is outstanding on it
		return nil, classify(t.server.Wrap(err))
	}
	x := &serverTx{target: t, link: tx, conn: conn, tx: tx}
	settings := fmt.Sprintf("SET completion_type=0, foreign_key_checks=%t, innodb_lock_wait_timeout=%d, lock_wait_timeout=%[2]d",
		mode != tables.Unchecked, t.lockWait)
	if err := x.run(ctx, settings, "SAVEPOINT alive"); err != nil {
		x.Rollback()
		return nil, x.spoiled(err)
	}
	return x, nil
}

func (t *Target) readingTx() *serverTx { return &serverTx{target: t, link: t.server.DB} }

func (*serverTx) Enforces() bool { return true }

func (x *serverTx) Write(ctx context.Context, edit tables.Edit) error {
	x.undoable = edit.Table.Transactional
	st := x.target.editSQL(edit)
	// MySQL would convert a bound value by rules of its own, so only MariaDB gets any.
	if edit.Bulk && x.target.server.MariaDB {
		if prepared, args := x.prepare(ctx, st); prepared != nil {
			_, err := x.tx.StmtContext(ctx, prepared).ExecContext(ctx, args...)
			return x.judge(ctx, err)
		}
	}
	return x.judge(ctx, st.Exec(ctx, x.link))
}

func (x *serverTx) prepare(ctx context.Context, st *tables.Statement) (*sql.Stmt, []any) {
	text, args, ok := st.Unbound()
	if !ok {
		return nil, nil
	}
	return x.target.inserts.get(ctx, x.target.server.DB, text), args
}

func (x *serverTx) Commit() error {
	if x.tx == nil {
		return nil
	}
	if err := x.tx.Commit(); err != nil {
		x.discard()
		return x.spoiled(err)
	}
	_ = x.conn.Close() // no work is outstanding on it
	return nil
}

func (x *serverTx) Rollback() {
	if x.tx == nil {
		return
	}
	if x.tx.Rollback() != nil {
		x.discard()
	}
	_ = x.conn.Close() // no work is outstanding on it
}

// discard keeps a connection in an unknown state out of the pool.
func (x *serverTx) discard() {
	_ = x.conn.Raw(func(any) error { return driver.ErrBadConn })
}

func (x *serverTx) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := tables.SQL(statement).Exec(ctx, x.link); err != nil {
			return err
		}
	}
	return nil
}

// judge marks a statement's error with its cause, having found out whether the transaction stands.
func (x *serverTx) judge(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	cause := causeOf(err)
	if !cause.OfStatement() {
		return x.spoiled(err)
	}
	// A rollback of the whole, as under innodb_rollback_on_timeout, takes the savepoint with it.
	if x.tx != nil && x.undoable && !isAboutData(err) {
		if x.run(ctx, "RELEASE SAVEPOINT alive", "SAVEPOINT alive") != nil {
			return x.spoiled(err)
		}
	}
	if x.tx != nil && cause == tables.Locked && !x.impatient {
		if err := x.stopWaiting(ctx); err != nil {
			return x.spoiled(err)
		}
	}
	return tables.WithCause(cause, err)
}

// stopWaiting keeps the search for the locked rows from waiting at every step.
func (x *serverTx) stopWaiting(ctx context.Context) error {
	x.impatient = true
	if x.target.server.MariaDB {
		return x.run(ctx, "SET innodb_lock_wait_timeout=0, lock_wait_timeout=1")
	}
	return x.run(ctx, "SET innodb_lock_wait_timeout=1, lock_wait_timeout=1")
}

// spoiled marks an error after which the transaction can't go on.
func (x *serverTx) spoiled(err error) error {
	cause := causeOf(err)
	if cause.OfStatement() {
		cause = tables.Transient
	}
	return tables.WithCause(cause, x.target.server.Wrap(err))
}
