// Package writer turns the edits of a repair into SQL.
//
// A Target runs that on a server. A Script prints it instead, for a dry run.
package writer

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"sync/atomic"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/definer"
)

// A Target is a server that is being repaired. Its errors have a tables.Cause.
type Target struct {
	server   *mysql.Server
	definer  *definer.Definer
	inserts  preparedInserts
	keys     foreignKeyCache
	grants   atomic.Pointer[mysql.Grants]
	census   census
	replicas *replicaGuard
	// hasRounds says that the first round is over.
	hasRounds atomic.Bool
	stamp     definitionStamp
	// isNearby says that the server has answered within the time nearby.
	isNearby atomic.Bool

	isolation sql.IsolationLevel
	lockWait  int // in seconds
}

const (
	// maxLockWait bounds a wait for a lock, during which we hold locks of our own.
	maxLockWait = 10
	// maxStatement bounds, in bytes, a statement of several rows.
	maxStatement = 1 << 20
)

// OpenTarget connects, for so many transactions at a time.
func OpenTarget(ctx context.Context, config mysql.Config, workers int, options ReplicaOptions) (*Target, error) {
	replicas := &replicaGuard{warn: config.Warn}
	server, err := replicas.connect(ctx, config, workers+1, options)
	if err != nil {
		return nil, err
	}
	t := &Target{server: server, replicas: replicas}
	if err := replicas.watchLag(ctx, server, options); err != nil {
		t.Close()
		return nil, err
	}
	t.definer = definer.New(server, t)
	facts, err := server.Strings(ctx, mysql.SQL("SELECT @@log_bin AND @@binlog_format='STATEMENT', @@innodb_lock_wait_timeout"))
	if err != nil {
		t.Close()
		return nil, err
	}
	// READ COMMITTED locks no gaps, but a log of statements can't record it.
	logsStatements := facts[0][0] == "1"
	if !logsStatements {
		t.isolation = sql.LevelReadCommitted
	}
	serverWait, _ := strconv.Atoi(facts[0][1])
	t.lockWait = max(1, min(serverWait, maxLockWait))
	return t, nil
}

// Close ends the connections.
func (t *Target) Close() {
	t.replicas.close()
	t.server.Close()
}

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
		return nil, mysql.Classify(err)
	}
	id := t.server.Fold(name)
	kinds, err := t.server.Strings(ctx, mysql.SQL(`SELECT t.TABLE_TYPE, e.TRANSACTIONS FROM information_schema.TABLES t LEFT JOIN information_schema.ENGINES e
		ON e.ENGINE=t.ENGINE WHERE t.TABLE_SCHEMA=`).Bind(id.Database).Add(" AND t.TABLE_NAME=").Bind(id.Table))
	for _, kind := range kinds {
		if kind[0] == "VIEW" {
			return nil, tables.WithCause(tables.Invalid, fmt.Errorf("the target's %s is a view, and writing to it would change a table that no record names", name))
		}
		table.Transactional = kind[1] == "YES"
	}
	if err == nil {
		table.Triggers, err = t.readTriggers(ctx, id)
	}
	return table, mysql.Classify(err)
}

// Relations returns the foreign keys of every database, for a child may be in any.
func (t *Target) Relations(ctx context.Context) (*tables.Relations, error) {
	read := t.keys.read
	if t.hasRounds.Load() { // a reading can take longer than a round may
		read = t.keys.recent
	}
	relations, err := read(ctx, t.server, t.server.AnyConnection())
	return relations, mysql.Classify(t.server.Wrap(err))
}

// ReadRules gives foreign keys their rules.
func (t *Target) ReadRules(ctx context.Context, relations *tables.Relations) error {
	return mysql.Classify(t.server.ReadRules(ctx, relations))
}

// SeesAll reports whether the account may read every table of a database, or with "", of the server.
func (t *Target) SeesAll(ctx context.Context, database string) (bool, error) {
	all, err := t.server.SeesAll(ctx, database)
	return all, mysql.Classify(err)
}
