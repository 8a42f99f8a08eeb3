// Package mysql speaks SQL to MySQL and MariaDB.
package mysql

import (
	"context"
	"strconv"

	mysqldriver "github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables"
)

// A Target is a server that is being repaired. Its errors have a tables.Cause.
type Target struct {
	server  *tables.Server
	inserts preparedInserts
	keys    keyReader

	readCommitted bool
	lockWait      int // in seconds
}

const (
	// maxLockWait bounds a wait for a lock, during which we hold locks of our own.
	maxLockWait  = 10
	maxStatement = 1 << 20
)

// OpenTarget connects, for so many transactions at a time.
func OpenTarget(ctx context.Context, config *mysqldriver.Config, workers int) (*Target, error) {
	server, err := tables.Connect(ctx, "target", config, workers+1)
	if err != nil {
		return nil, err
	}
	t := &Target{server: server}
	facts, err := server.Strings(ctx, tables.SQL("SELECT @@log_bin AND @@binlog_format='STATEMENT', @@innodb_lock_wait_timeout"))
	if err != nil {
		t.Close()
		return nil, err
	}
	// READ COMMITTED locks no gaps, but a log of statements can't record it.
	t.readCommitted = facts[0][0] != "1"
	serverWait, _ := strconv.Atoi(facts[0][1])
	t.lockWait = max(1, min(serverWait, maxLockWait))
	return t, nil
}

// Close ends the connections.
func (t *Target) Close() { _ = t.server.DB.Close() }

// Label names the server in messages.
func (t *Target) Label() string { return t.server.Label }

// FoldName returns a table's name as the server tells it from others.
func (t *Target) FoldName(name tables.Name) tables.Name { return t.server.Fold(name) }

// MaxPacket is the server's max_allowed_packet.
func (t *Target) MaxPacket() int { return t.server.MaxPacket }

// MaxStatement is how large a statement of several rows may be.
func (t *Target) MaxStatement() int { return min(maxStatement, t.server.MaxPacket/2) }

// Table returns nil if there is no such table.
func (t *Target) Table(ctx context.Context, name tables.Name) (*tables.Table, error) {
	table, err := t.server.Table(ctx, name)
	if table == nil {
		return nil, classify(err)
	}
	id := t.server.Fold(name)
	engine, err := t.server.Strings(ctx, tables.SQL(`SELECT 1 FROM information_schema.TABLES t JOIN information_schema.ENGINES e
		ON e.ENGINE=t.ENGINE WHERE e.TRANSACTIONS='YES' AND t.TABLE_SCHEMA=`).Bind(id.Database).Add(" AND t.TABLE_NAME=").Bind(id.Table))
	table.Transactional = len(engine) > 0
	return table, classify(err)
}

// Relations returns the foreign keys of every database, for a child may be in any.
func (t *Target) Relations(ctx context.Context) (*tables.Relations, error) {
	relations, err := t.keys.read(ctx, t.server, t.server.DB)
	return relations, classify(t.server.Wrap(err))
}

// ReadRules gives foreign keys their rules.
func (t *Target) ReadRules(ctx context.Context, relations *tables.Relations) error {
	return classify(t.server.ReadRules(ctx, relations))
}

// SeesAll reports whether the account may read every table of a database, or with
// "", of the server. Only then is it told that a table doesn't exist. Unlike a
// reading of SHOW GRANTS, this takes in roles and patterns.
func (t *Target) SeesAll(ctx context.Context, database string) (bool, error) {
	if database == "" {
		database = "_syncpipe_no_such_database"
	}
	name := tables.Name{Database: database, Table: "syncpipe_no_such_table"}
	_, err := t.server.Strings(ctx, tables.SQL("SELECT 1 FROM ", name.SQL(), " LIMIT 0"))
	switch {
	case err == nil || isMissingTable(err):
		return true, nil
	case causeOf(err) == tables.Denied:
		return false, nil
	}
	return false, classify(err)
}

// Settle has nothing to do, since every transaction has committed its own.
func (*Target) Settle() error { return nil }
