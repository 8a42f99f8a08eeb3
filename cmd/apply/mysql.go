package main

import (
	"context"
	"io"

	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/tables/repair"
	"syncpipe/internal/tables/settings"
	"syncpipe/internal/wire"
)

type mysqlCommand struct {
	Target  string         `arg:"" help:"The server to write to: host, host:port or a socket's path."`
	Jobs    cli.Count      `short:"j" default:"4" placeholder:"JOBS" help:"Write on this many connections at a time (default: ${default})."`
	Apply   applier.Flags  `embed:""`
	Repair  repair.Flags   `embed:""`
	Connect settings.Flags `embed:""`
	cli.InputFlags
	// SourceUser is how db-sync passes on its -u, which ranks below a target.user in the file.
	SourceUser string `name:"source.user" hidden:""`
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

func (*mysqlCommand) flagRules(env *cli.Env) []cli.Rule {
	return []cli.Rule{
		maxDeleteRule(env),
		{Flags: "user password", When: env.Given("target.user"), Why: "--target.user names the account, and doesn't inherit the password"},
		{Flags: "password", When: env.Given("target.password"), Why: "--target.password is given too"},
	}
}

func (c *mysqlCommand) Run(ctx context.Context, env *cli.Env) error {
	config := repair.Config{Flags: c.Repair, Workers: int(c.Jobs), Log: env.Log}
	if c.Apply.DryRun {
		config.Workers = 1 // a script has one order
	}
	open := func(out io.Writer) (applier.Target, error) {
		known, err := c.Connect.TargetAlone(c.SourceUser).Load(settings.Terminal{AskSecret: env.AskSecret, Warn: func(message string) { env.Log.Warn(message) }})
		if err != nil {
			return nil, err
		}
		if config.Server, err = known.Target(ctx, c.Target); err != nil {
			return nil, err
		}
		if err := env.Check(c.flagRules(env)...); err != nil {
			return nil, err
		}
		if c.Apply.DryRun {
			config.Script = out
		}
		target, err := repair.Open(ctx, config)
		if err != nil {
			return nil, err
		}
		env.AtExit(target.Close)
		return target, nil
	}
	return applier.Job{Flags: c.Apply, Input: c.InputFlags, Framing: wire.Lines, Workers: config.Workers, Ungrouped: 1500, Open: open}.Run(ctx, env)
}
