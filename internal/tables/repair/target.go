// Package repair carries out row and table records on a MySQL server.
//
// A batch is one transaction. A record that a unique index or a foreign key
// stops is held, and comes back after the input has ended, in the order of
// rank.go. No row is changed that no record names, unless --cascade allows it.
package repair

import (
	"context"
	"io"
	"log/slog"
	"strconv"
	"sync"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// Flags say what a repair may do beyond writing the rows that records name.
type Flags struct {
	Create             bool `help:"Create the tables that table records define."`
	Cascade            bool `xor:"references" help:"Delete a row that others still refer to, and let the foreign keys act on those."`
	NoForeignKeyChecks bool `xor:"references" help:"Ignore foreign keys: nothing is checked, and nothing cascades."`
}

// Config is what Open needs.
type Config struct {
	Flags
	Server  *mysql.Config
	Workers int
	Log     *slog.Logger
	// Script, if not nil, gets the SQL in place of the server. It takes one worker.
	Script io.Writer
}

// A Target is an applier.Target.
type Target struct {
	flags    Flags
	log      *slog.Logger
	server   *tables.Server
	catalog  *catalog
	script   *script // nil unless in a dry run
	pending  pendingUpdates
	prepared prepared
	// keys has the columns by which records first named the rows of each table. Only Identify uses it.
	keys map[tables.Name]string

	readCommitted bool
	patience      int // seconds to wait for a lock
	// turn is held alone by a batch that has met a deadlock.
	turn sync.RWMutex
}

// maxPatience bounds a wait for a lock, during which we hold locks of our own.
const maxPatience = 10

// Open connects to the target.
func Open(ctx context.Context, config Config) (*Target, error) {
	server, err := tables.Connect(ctx, "target", config.Server, config.Workers+1)
	if err != nil {
		return nil, err
	}
	t := &Target{flags: config.Flags, log: config.Log, server: server, catalog: newCatalog(server, !config.NoForeignKeyChecks), keys: map[tables.Name]string{}}
	facts, err := server.Strings(ctx, tables.SQL("SELECT @@log_bin AND @@binlog_format='STATEMENT', @@innodb_lock_wait_timeout"))
	if err != nil {
		t.Close()
		return nil, err
	}
	// READ COMMITTED locks no gaps, but a log of statements can't record it.
	t.readCommitted = facts[0][0] != "1"
	t.patience, _ = strconv.Atoi(facts[0][1])
	t.patience = max(1, min(t.patience, maxPatience))
	if config.Script != nil {
		t.script = &script{out: config.Script, forecast: newForecast()}
	}
	return t, nil
}

// Close ends the connections.
func (t *Target) Close() { _ = t.server.DB.Close() }

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	if batch.Records[0].Kind == wire.KindTable { // these come alone
		outcome, err := t.create(ctx, batch.Records[0])
		return []applier.Outcome{outcome}, forApplier(err)
	}
	changes, err := t.catalog.decode(ctx, batch.Records)
	if err != nil {
		return nil, forApplier(err)
	}
	stage := stageOf(batch)
	t.postpone(changes, stage)
	// A server with GTIDs refuses a transaction that mixes the two kinds of engine.
	safe, unsafe := partition(standing(changes), func(c *change) bool { return c.table.transactional })
	if stage == knotted {
		err = t.untie(ctx, safe)
	} else {
		err = t.write(ctx, safe, stage)
	}
	if err == nil {
		err = t.write(ctx, unsafe, stage)
	}
	if err != nil {
		return nil, forApplier(t.server.Wrap(err))
	}
	supersede(changes)
	if t.flags.Cascade {
		t.pending.note(changes)
	}
	outcomes := make([]applier.Outcome, len(changes))
	for i, c := range changes {
		outcomes[i] = outcomeOf(c, stage, t.flags.Cascade && batch.Whole)
	}
	return outcomes, t.script.failure()
}

// Finish implements applier.Target.
func (t *Target) Finish(context.Context) error {
	if t.script != nil {
		t.script.commit()
	}
	return t.script.failure()
}
