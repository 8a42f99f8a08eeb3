package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// A Link is where a statement runs: on a Session, in a transaction of one, or on a server's AnyConnection.
type Link interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Session is one connection, kept by one caller. It is for work whose statements
// depend on each other: a transaction, a snapshot, a session variable or a lock.
//
// The server may allow only one connection. So whoever holds a Session runs every
// statement on it: a statement on the Server could wait for it for ever.
type Session struct {
	conn *sql.Conn
}

// Session waits for a connection. The caller ends with Release or Discard.
func (s *Server) Session(ctx context.Context) (*Session, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &Session{conn: conn}, nil
}

// Link runs statements on this session.
func (s *Session) Link() Link { return s.conn }

// Begin starts a transaction.
func (s *Session) Begin(ctx context.Context, isolation sql.IsolationLevel) (*sql.Tx, error) {
	return s.conn.BeginTx(ctx, &sql.TxOptions{Isolation: isolation})
}

// Release hands the connection to other callers. It must hold no transaction or lock,
// and no variable that their statements could depend on without setting it.
func (s *Session) Release() {
	_ = s.conn.Close() // it fails only if the session has ended already
}

// Discard closes the connection, so that its state reaches no other caller.
func (s *Session) Discard() {
	// This error is how database/sql is told not to use a connection again.
	_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
}
