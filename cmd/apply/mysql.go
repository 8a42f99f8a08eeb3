package main

import (
	"context"
	"io"
	"time"

	"syncpipe/cmd/internal/mysqlflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/tables/mysql/settings"
	"syncpipe/internal/tables/mysql/writer"
	"syncpipe/internal/tables/repair"
	"syncpipe/internal/wire"
)

type mysqlCommand struct {
	Target   string             `arg:"" help:"The server to write to: host, host:port or a socket's path."`
	Jobs     cli.Count          `short:"j" default:"4" placeholder:"JOBS" help:"Write on this many connections at a time (default: ${default})."`
	Apply    stream.ApplyFlags  `embed:""`
	Repair   mysqlRepairFlags   `embed:""`
	Replicas mysqlReplicaFlags  `embed:""`
	Connect  mysqlflags.Connect `embed:""`
	stream.InputFlags
	// SourceUser is how db-sync passes on its -u, which ranks below a target.user in the file.
	SourceUser string `name:"source.user" hidden:""`
}

type mysqlRepairFlags struct {
	Create             bool `help:"Create the tables that table records define."`
	Schema             bool `help:"Carry out the object records of tblhash --schema: views, routines, indexes, counters and so on. Implies --create."`
	Cascade            bool `xor:"references" help:"Delete a row that others still refer to, and let the foreign keys act on those."`
	NoForeignKeyChecks bool `xor:"references" help:"Ignore foreign keys: nothing is checked, and nothing cascades."`
}

type mysqlReplicaFlags struct {
	MaxLag       cli.Duration `group:"Replication:" placeholder:"TIME" help:"Pause while the target, or a replica of it, lags by more than this."`
	Replica      []string     `group:"Replication:" placeholder:"HOST" help:"A replica for --max-lag to watch (default: those that the target lists)."`
	LogOnReplica bool         `group:"Replication:" help:"If the target is a replica, write to its binary log all the same, so that its own replicas get the repair."`
}

func (*mysqlCommand) Examples() string {
	return `Examples:
  tblhash db1 db2 shop.orders | batch -n 1000 | apply mysql db2
  tblhash db1 db2 'shop.*' | batch -n 1000 | apply mysql --create --delete db2
  apply mysql --dry-run --delete db2 < plan.ndjson > repair.sql
  apply mysql -u admin db2:3307 -p < plan.ndjson > failed.ndjson

Usage: apply mysql [flags] TARGET

Write, and with --delete remove, the rows that the records on stdin name, in
one transaction for each batch. Records that fail come out on stdout. --dry-run
prints SQL for the mysql client instead.`
}

func (c *mysqlCommand) flagRules(env *cli.Env) []cli.Rule {
	return []cli.Rule{
		maxDeleteRule(env),
		{Flags: "replica", When: c.Replicas.MaxLag == 0, Why: "there is no --max-lag"},
		{Flags: "user password", When: env.Given("target.user"), Why: "--target.user names the account, and doesn't inherit the password"},
		{Flags: "password", When: env.Given("target.password"), Why: "--target.password is given too"},
	}
}

var _ cli.FlagGuide = (*mysqlCommand)(nil)

// Misplaced knows the other store's flags.
func (*mysqlCommand) Misplaced(word string) string {
	return mysqlflags.Counterparts.Advice(word)
}

func (c *mysqlCommand) Run(ctx context.Context, env *cli.Env) error {
	workers := int(c.Jobs)
	if c.Apply.DryRun {
		workers = 1 // a script has one order
	}
	open := func(out io.Writer) (applier.Target, error) {
		server, err := c.connect(ctx, env, workers)
		if err != nil {
			return nil, err
		}
		if !c.Apply.DryRun {
			env.AtExit(server.Close)
			return repair.New(server, c.repairOptions(), env.Log), nil
		}
		script := writer.NewScript(server, env.EscapedOnTerminal(out))
		env.AtExit(script.Close)
		return repair.New(script, c.repairOptions(), env.Log), nil
	}
	return stream.Apply{Flags: c.Apply, Input: c.InputFlags, Framing: wire.Lines, Workers: workers, UngroupedBatch: 1500, Timeout: time.Duration(c.Connect.Timeout), Open: open}.Run(ctx, env)
}

func (c *mysqlCommand) repairOptions() repair.Options {
	return repair.Options{
		Create:             c.Repair.Create,
		Schema:             c.Repair.Schema,
		Cascade:            c.Repair.Cascade,
		NoForeignKeyChecks: c.Repair.NoForeignKeyChecks,
		LimitsDeletes:      c.Apply.MaxDelete != nil,
	}
}

func (c *mysqlCommand) connect(ctx context.Context, env *cli.Env, workers int) (*writer.Target, error) {
	terminal := settings.Terminal{AskSecret: env.AskSecret, Warn: func(message string) { env.Log.Warn(message) }}
	known, err := c.Connect.TargetAlone(c.SourceUser).Load(terminal)
	if err != nil {
		return nil, err
	}
	config, err := known.Target(ctx, c.Target)
	if err != nil {
		return nil, err
	}
	if err := env.Check(append(c.flagRules(env), c.Connect.OverruledRules()...)...); err != nil {
		return nil, err
	}
	return writer.OpenTarget(ctx, config, workers, writer.ReplicaOptions{
		Log: c.Replicas.LogOnReplica, DryRun: c.Apply.DryRun,
		MaxLag: time.Duration(c.Replicas.MaxLag), Addresses: c.Replicas.Replica, Reach: known.Target,
	})
}
