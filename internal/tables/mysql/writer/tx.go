package writer

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"time"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// A serverTx is a transaction that the server runs.
type serverTx struct {
	target *Target
	// session is held from Begin to the end. A transaction that only reads has neither it nor tx.
	session *mysql.Session
	tx      *sql.Tx
	// link is where its statements run: in tx, or without one, on any connection.
	link mysql.Link
	// undoable says that the engine of the tables in use can roll back.
	undoable bool
	// impatient says that a wait for a lock has timed out, and that later ones give up at once.
	impatient bool
}

// Begin starts a transaction. Until it ends, the caller must ask the Target
// nothing else: the server may allow only one connection.
func (t *Target) Begin(ctx context.Context, mode tables.TxMode) (tables.Tx, error) {
	if mode == tables.Reading {
		return t.readingTx(), nil
	}
	if err := t.replicas.beforeWrite(ctx); err != nil {
		return nil, err
	}
	session, err := t.server.Session(ctx)
	if err != nil {
		return nil, mysql.Classify(t.server.Wrap(err))
	}
	tx, err := session.Begin(ctx, t.isolation)
	if err != nil {
		session.Release()
		return nil, mysql.Classify(t.server.Wrap(err))
	}
	x := &serverTx{target: t, session: session, tx: tx, link: tx}
	settings := fmt.Sprintf("SET completion_type=0, foreign_key_checks=%t, innodb_lock_wait_timeout=%d, lock_wait_timeout=%[2]d",
		mode != tables.Unchecked, t.lockWait)
	start := time.Now()
	if err := x.run(ctx, settings, "SAVEPOINT alive"); err != nil {
		x.Rollback()
		return nil, x.aborted(err)
	}
	t.noteRoundTrip(time.Since(start) / 2)
	return x, nil
}

func (t *Target) readingTx() *serverTx { return &serverTx{target: t, link: t.server.AnyConnection()} }

func (x *serverTx) onlyReads() bool { return x.tx == nil }

func (*serverTx) Enforces() bool { return true }

// spareStatements are empty, and have the memory of an earlier INSERT of many rows.
var spareStatements = sync.Pool{New: func() any { return mysql.SQL() }}

func (x *serverTx) Write(ctx context.Context, edit tables.Edit) error {
	x.undoable = edit.Table.Transactional
	if edit.IsKeyless() && edit.Op == wire.Delete {
		return x.removeCopies(ctx, edit)
	} else if edit.IsKeyless() {
		x.target.census.noteInsert(edit)
	}
	laxValues := errorValues(edit)
	// MySQL would convert a bound value by rules of its own, so only MariaDB gets any.
	if edit.Bulk && laxValues == 0 && x.target.server.MariaDB {
		if sent, err := x.insertPrepared(ctx, edit); sent {
			return x.classify(ctx, err)
		}
	}
	var st *mysql.Statement
	if edit.Bulk {
		st = x.target.addInsert(spareStatements.Get().(*mysql.Statement), edit)
		defer func() { spareStatements.Put(st.Reset()) }()
	} else {
		st = x.target.editSQL(edit)
	}
	if laxValues > 0 {
		return x.writeLax(ctx, st, laxValues)
	}
	return x.classify(ctx, st.Exec(ctx, x.link))
}

func (x *serverTx) Commit() error {
	if x.onlyReads() {
		return nil
	}
	if err := x.tx.Commit(); err != nil {
		x.session.Discard()
		return x.aborted(err)
	}
	x.session.Release()
	return nil
}

func (x *serverTx) Rollback() {
	if x.onlyReads() {
		return
	}
	if err := x.tx.Rollback(); err != nil {
		x.session.Discard()
		return
	}
	x.session.Release()
}

func (x *serverTx) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := mysql.SQL(statement).Exec(ctx, x.link); err != nil {
			return err
		}
	}
	return nil
}

// classify marks a statement's error with its cause, having found out whether the transaction stands.
func (x *serverTx) classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	cause := mysql.CauseOf(err)
	if !cause.FailsOnlyStatement() {
		return x.aborted(err)
	}
	if x.onlyReads() {
		return tables.WithCause(cause, err)
	}
	mayHaveRolledBack := x.undoable && !mysql.IsAboutData(err)
	if mayHaveRolledBack {
		// A rollback of the whole, as under innodb_rollback_on_timeout, takes the savepoint with it.
		if lost := x.run(ctx, "RELEASE SAVEPOINT alive", "SAVEPOINT alive"); lost != nil {
			return x.aborted(err)
		}
	}
	if cause == tables.Locked && !x.impatient {
		if err := x.stopWaiting(ctx); err != nil {
			return x.aborted(err)
		}
	}
	return tables.WithCause(cause, err)
}

// stopWaiting shortens the waits for locks. The caller now tries ever fewer rows to find those that are locked, and each try would wait in full.
func (x *serverTx) stopWaiting(ctx context.Context) error {
	x.impatient = true
	if x.target.server.MariaDB {
		return x.run(ctx, "SET innodb_lock_wait_timeout=0, lock_wait_timeout=1")
	}
	return x.run(ctx, "SET innodb_lock_wait_timeout=1, lock_wait_timeout=1")
}

// aborted marks an error after which the transaction can't go on.
func (x *serverTx) aborted(err error) error {
	cause := mysql.CauseOf(err)
	if cause.FailsOnlyStatement() {
		cause = tables.Transient
	}
	return tables.WithCause(cause, x.target.server.Wrap(err))
}
