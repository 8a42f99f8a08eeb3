package repair

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"

	"syncpipe/internal/tables"
)

// A session is one transaction or, in a dry run, a stretch of the script.
type session struct {
	*Target
	link  tables.Link
	tx    *sql.Tx // the link, unless in a dry run
	stage stage
	// undoable says that the tables' engine can roll back.
	undoable bool
	// timeouts and orphans count the statements that met a lock, and the rows that lacked a parent.
	timeouts, orphans int
}

// transact runs work on changes in a transaction, and commits unless it fails.
func (t *Target) transact(ctx context.Context, s session, checks bool, changes []*change, work func(*session) error) error {
	s.Target, s.undoable = t, changes[0].table.transactional
	if t.script != nil {
		s.link = t.server.DB
		return work(&s)
	}
	t.turn.RLock()
	err := s.run(ctx, checks, work)
	t.turn.RUnlock()
	if tables.ErrorNumber(err) != errDeadlock {
		return err
	}
	// Our own batches could go on defeating each other.
	t.log.Debug("trying again, with no other batch running: " + err.Error())
	for _, c := range changes {
		c.verdict, c.reason = clean, nil
	}
	t.turn.Lock()
	defer t.turn.Unlock()
	return s.run(ctx, checks, work)
}

func (s session) run(ctx context.Context, checks bool, work func(*session) error) (err error) {
	options := &sql.TxOptions{}
	if s.readCommitted {
		options.Isolation = sql.LevelReadCommitted
	}
	conn, err := s.server.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if s.tx, err = conn.BeginTx(ctx, options); err != nil {
		return err
	}
	s.link = s.tx
	err = s.say(ctx, fmt.Sprintf("SET completion_type=0, foreign_key_checks=%t, innodb_lock_wait_timeout=%d, lock_wait_timeout=%[2]d", checks, s.patience), "SAVEPOINT alive")
	if err == nil {
		err = work(&s)
	}
	if err == nil {
		err = s.tx.Commit()
	}
	if err != nil && s.tx.Rollback() != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // keeps it out of the pool
	}
	return err
}

func (s *session) say(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := s.exec(ctx, tables.SQL(statement)); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) exec(ctx context.Context, st *tables.Statement) error {
	if s.script != nil {
		s.script.print(st)
		return nil
	}
	return st.Exec(ctx, s.link)
}

// The locks that a query may take.
const (
	exclusive = " FOR UPDATE"
	shared    = " LOCK IN SHARE MODE"
)

// query reads from a table. One that a dry run would create has no rows.
func (s *session) query(ctx context.Context, from tables.Name, st *tables.Statement, lock string, each func([]sql.RawBytes)) error {
	if s.script == nil {
		st.Add(lock)
	} else if s.catalog.planned[from] != nil {
		return nil
	}
	return st.Query(ctx, s.link, func(cells []sql.RawBytes) error {
		each(cells)
		return nil
	})
}

// room is how large a statement may be.
func (s *session) room() int { return min(maxStatement, s.server.MaxPacket/2) }

// survive returns nil if the transaction can go on after an error.
func (s *session) survive(ctx context.Context, err error) error {
	if classify(err) != ofRecord {
		return err
	}
	// A rollback of the whole, as under innodb_rollback_on_timeout, takes the savepoint with it.
	if s.script == nil && s.undoable && !spoilsOnlyStatement(err) && s.say(ctx, "RELEASE SAVEPOINT alive", "SAVEPOINT alive") != nil {
		return err
	}
	if verdictOf(err) != busy {
		return nil
	}
	if s.timeouts++; s.timeouts > 1 || s.script != nil {
		return nil
	}
	// The search for the locked rows shouldn't wait at every step.
	if s.server.MariaDB {
		return s.say(ctx, "SET innodb_lock_wait_timeout=0, lock_wait_timeout=1")
	}
	return s.say(ctx, "SET innodb_lock_wait_timeout=1, lock_wait_timeout=1")
}

// Past these, a statement's error goes to all its rows, and a later try sorts them out.
const (
	maxTimeouts = 24
	maxOrphans  = 64
)

// bisect runs a step, and halves the changes until it has found those that fail.
func (s *session) bisect(ctx context.Context, changes []*change, step func([]*change) error) error {
	err := step(changes)
	if err == nil {
		return nil
	} else if fatal := s.survive(ctx, err); fatal != nil {
		return fatal
	}
	v, orphaned := verdictOf(err), tables.ErrorNumber(err) == errNoParent
	hopeless := v == busy && (s.timeouts > maxTimeouts || s.stage == knotted) || orphaned && s.orphans > maxOrphans && s.stage < knotted
	if half := len(changes) / 2; half > 0 && !hopeless {
		if err := s.bisect(ctx, changes[:half], step); err != nil {
			return err
		}
		return s.bisect(ctx, changes[half:], step)
	}
	for _, c := range changes {
		c.stop(v, err)
	}
	if orphaned {
		s.orphans++
	}
	return nil
}
