package writer

import (
	"context"
	"fmt"
	"sync"
	"time"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl/stored"
	"syncpipe/internal/tables/mysql/reader"
	"syncpipe/internal/tables/mysql/replication"
	"syncpipe/internal/wire"
)

// ReplicaOptions say how to treat the replication into and out of a target.
type ReplicaOptions struct {
	// Log has a replica log the repair like any other write.
	Log bool
	// DryRun says that the writes will be printed, for any account to run.
	DryRun bool
	// MaxLag pauses the writes while a replica lags more. 0 is no limit.
	MaxLag time.Duration
	// Addresses are the replicas to watch. Without any, the target is asked for its own.
	Addresses []string
	// Reach says how to connect to one of them.
	Reach func(ctx context.Context, address string) (mysql.Config, error)
}

// A replicaGuard keeps a repair from harming replication.
type replicaGuard struct {
	role replication.Role
	warn func(string)
	// unlogged says that the writes stay out of the binary log.
	unlogged bool
	// warning and refusal wait for the first write: a run without records does no harm.
	warning                   string
	refusal                   error
	warnedOfLog, warnedOfRows sync.Once

	// lag is nil without a limit. watched are the connections that it needs beside the target's.
	lag     *replication.LagLimit
	watched []*mysql.Server
}

// connect logs in to the target. On a replica, all of the server's connections keep their writes out of the log.
func (g *replicaGuard) connect(ctx context.Context, config mysql.Config, idle int, options ReplicaOptions) (*mysql.Server, error) {
	server, err := mysql.Connect(ctx, "target", config, idle)
	if err != nil {
		return nil, err
	}
	g.role, err = replication.ReadRole(ctx, server)
	if err == nil && g.role.Logs {
		err = g.decideOnLog(ctx, server, options)
	}
	if err != nil {
		server.Close()
		return nil, err
	}
	if g.role.Doubt != "" {
		g.warning = g.role.Doubt + "; it is written to as a primary, which could stop a replica's replication"
	}
	if options.Log && !g.role.Logs {
		g.warn("--log-on-replica has no effect: " + server.Label + " is no replica, or has no binary log")
	}
	if !g.unlogged || options.DryRun {
		return server, nil
	}
	server.Close()
	config.Unlogged = true
	config.Warn = func(string) {} // the first login has said it all
	return mysql.Connect(ctx, "target", config, idle)
}

func (g *replicaGuard) decideOnLog(ctx context.Context, server *mysql.Server, options ReplicaOptions) error {
	const stops = "under gtid_strict_mode a logged repair stops its replication at the source's next write"
	replica := server.Label + " is a replica"
	if options.Log {
		if g.role.StopsIfLogged {
			g.warning = replica + ", and " + stops
		}
		return nil
	}
	allowed, err := mayStopLogging(ctx, server)
	if err != nil {
		return err
	}
	g.unlogged = allowed || options.DryRun
	lacks := "the account needs " + logPrivilege(server) + " to keep the repair out of the binary log"
	switch {
	case !g.unlogged && g.role.StopsIfLogged:
		g.refusal = fmt.Errorf("%s, and %s; %s", replica, stops, lacks)
	case !g.unlogged:
		g.warning = fmt.Sprintf("%s, and %s; it will have transactions that its source lacks", replica, lacks)
	case g.role.HasReplicas:
		g.warning = replica + " with replicas of its own, which won't get the repair; repair each of them too, or pass --log-on-replica"
	case g.role.MayHaveReplicas:
		g.warning = replica + ", and the account may not see if it has replicas of its own; any that it has won't get the repair"
	}
	return nil
}

// mayStopLogging tries it out, since SHOW GRANTS leaves roles to be worked out.
func mayStopLogging(ctx context.Context, server *mysql.Server) (bool, error) {
	session, err := server.Session(ctx)
	if err != nil {
		return false, server.Wrap(err)
	}
	defer session.Discard()
	err = mysql.SQL("SET sql_log_bin=0").Exec(ctx, session.Link())
	if err != nil && !mysql.IsTransient(err) {
		return false, nil
	}
	return err == nil, server.Wrap(err)
}

func logPrivilege(server *mysql.Server) string {
	switch {
	case server.MariaDB && server.Version >= 100502:
		return "BINLOG ADMIN"
	case !server.MariaDB && server.Version >= 80014:
		return "SESSION_VARIABLES_ADMIN"
	}
	return "SUPER"
}

// watchLag connects to the replicas whose lag is to hold the writes back.
func (g *replicaGuard) watchLag(ctx context.Context, target *mysql.Server, options ReplicaOptions) (err error) {
	if options.MaxLag == 0 {
		return nil
	}
	if options.DryRun {
		g.warn("--max-lag has no effect on a dry run, nor on its script")
		return nil
	}
	addresses := options.Addresses
	if len(addresses) == 0 && !g.unlogged { // writes that aren't logged can't delay another server
		if addresses, err = replication.ReplicaAddresses(ctx, target); err != nil {
			return fmt.Errorf("--max-lag: %w; name each with --replica", err)
		}
	}
	for _, address := range addresses {
		config, err := options.Reach(ctx, address)
		if err != nil {
			return fmt.Errorf("--max-lag: %w", err)
		}
		server, err := mysql.Connect(ctx, "replica", config, 1)
		if err != nil {
			return fmt.Errorf("--max-lag: %w; name the replicas to watch with --replica", err)
		}
		g.watched = append(g.watched, server)
	}
	servers := g.watched
	if g.role.Replica {
		servers = append([]*mysql.Server{target}, servers...)
	}
	g.lag, err = replication.NewLagLimit(ctx, options.MaxLag, servers, g.warn)
	return err
}

func (g *replicaGuard) close() {
	for _, server := range g.watched {
		server.Close()
	}
}

// beforeWrite comes before each transaction, while no connection is held.
func (g *replicaGuard) beforeWrite(ctx context.Context) error {
	g.warnOfLog()
	if g.refusal != nil || g.lag == nil {
		return tables.WithCause(tables.Fatal, g.refusal)
	}
	return tables.WithCause(tables.Fatal, g.lag.Wait(ctx))
}

func (g *replicaGuard) warnOfLog() {
	if g.warning != "" {
		g.warnedOfLog.Do(func() { g.warn(g.warning) })
	}
}

// AwaitReplication comes before records that don't say how the finder saw their rows, and so may be mere lag.
// Once a replica has applied what was on its way, writing such a row again can't stop replication.
func (t *Target) AwaitReplication(ctx context.Context) error {
	if !t.replicas.role.Replica {
		return nil
	}
	t.replicas.warnedOfRows.Do(func() {
		t.replicas.warn(t.server.Label + ` is a replica, and some records have no "seen", so they may overwrite what replication has written since they were made`)
		if trouble := t.replicas.role.Trouble; trouble != "" {
			t.replicas.warn(t.server.Label + ": " + trouble + "; a row that is only missing for that reason will stop it again")
		}
	})
	return t.applyReceived(ctx)
}

// beforeDefinition comes before a statement that makes or changes a table or another object. The same one may be on its way to a replica.
func (t *Target) beforeDefinition(ctx context.Context) error {
	if err := t.replicas.beforeWrite(ctx); err != nil || !t.replicas.role.Replica {
		return err
	}
	return t.applyReceived(ctx)
}

// warnOfEvent tells what replication does to an event, and a record doesn't.
func (t *Target) warnOfEvent(object wire.Object) {
	if t.replicas.role.Replica && object.Type == string(stored.Event) && object.Op != wire.Delete {
		t.replicas.warn(fmt.Sprintf("event %s: %s is a replica, where an enabled event runs beside the source's; stop that with ALTER EVENT ... DISABLE ON SLAVE, under sql_log_bin=0",
			object.Name, t.server.Label))
	}
}

func (t *Target) applyReceived(ctx context.Context) error {
	err := replication.ApplyReceived(ctx, t.server)
	if mysql.IsTransient(err) && !t.server.Answers(ctx) {
		return mysql.Classify(err)
	}
	return tables.WithCause(tables.Fatal, err)
}

// AwaitReplication is the server's.
func (s *Script) AwaitReplication(ctx context.Context) error { return s.target.AwaitReplication(ctx) }

func (x *serverTx) Seen(ctx context.Context, table *tables.LinkedTable, keyColumns []*tables.Column, keys []tables.Key) (map[tables.Key]tables.Seen, error) {
	seen := make(map[tables.Key]tables.Seen, len(keys))
	list := reader.SeenSQL(x.target.server, table.Table) + "," + mysql.SelectList(keyColumns)
	st := selectSQL(list, tables.Place{Table: table.ID, Columns: keyColumns}, keys)
	err := x.query(ctx, st, exclusiveLock, func(cells [][]byte) { seen[tables.KeyOf(keyColumns, cells[1:])] = tables.Seen(cells[0]) })
	return seen, x.classify(ctx, err)
}

// Seen leaves out the script's own changes.
func (x *scriptTx) Seen(ctx context.Context, table *tables.LinkedTable, keyColumns []*tables.Column, keys []tables.Key) (map[tables.Key]tables.Seen, error) {
	if x.isPlanned(table.ID) {
		return nil, nil
	}
	return x.server.Seen(ctx, table, keyColumns, keys)
}
