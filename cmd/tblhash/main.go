// Tblhash prints the rows that differ between MySQL tables on two servers.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"syncpipe/cmd/internal/mysqlflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/cli"
	"syncpipe/internal/finder"
	"syncpipe/internal/tables/compare"
	"syncpipe/internal/tables/mysql/settings"
	"syncpipe/internal/wire"
)

type command struct {
	Source  string             `arg:"" help:"The server that is right: host, host:port or a socket's path."`
	Target  string             `arg:"" help:"The server that is to match it."`
	Tables  []string           `arg:"" name:"table" help:"db.table, with * and ? as wildcards: 'db.*' is every table of a database."`
	Compare mysqlflags.Compare `embed:""`
	Connect mysqlflags.Connect `embed:""`
	stream.FinderFlags
	stream.StateFlag
	cli.Common
}

func (*command) Examples() string {
	return `Examples:
  tblhash -u dba db1 db2 shop.orders -p
  tblhash db1 db2 shop.orders | batch -n 1000 | apply mysql --delete db2
  tblhash db1 db2 'shop.*' | batch -n 1000 | apply mysql --create db2
  tblhash --schema db1 db2 'shop.*' | batch -n 1000 | apply mysql --schema db2
  tblhash db1 db2 shop.orders --where 'id > 5000' -I seen_at > plan.ndjson
  tblhash --until-quiet 10s db1 db2 'shop.*' | batch | apply mysql --delete db2

Usage: tblhash [flags] SOURCE TARGET TABLE...

Print a record for each row that is missing, changed or extra in the target.
The servers compute checksums, and only rows that differ are fetched. It needs
SELECT alone, takes no locks and changes nothing.`
}

var _ cli.RestTaker = (*command)(nil)

// TakeRest takes more TABLEs, whose names may start with a dash.
func (c *command) TakeRest(words []string) error {
	for _, word := range words {
		looksLikeFlag := strings.HasPrefix(word, "--") || strings.HasPrefix(word, "-") && !strings.Contains(word, ".")
		if looksLikeFlag {
			return errors.New("only tables may follow --; put the flags before it")
		}
	}
	c.Tables = append(c.Tables, words...)
	return nil
}

var _ cli.FlagGuide = (*command)(nil)

// Misplaced knows the other store's flags.
func (*command) Misplaced(word string) string {
	own := cli.Counterparts{
		"--query":        "--where, which takes SQL",
		"--ids":          "--where",
		"--ignore-field": "--ignore-comparison",
		"--pair":         "--target.table",
		"--parallelism":  "--jobs",
		"--scroll-size":  "--block-size",
	}
	return cmp.Or(own.Advice(word), mysqlflags.Counterparts.Advice(word))
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.Compare.Schema && (env.Given("split") || env.Given("part")) {
		return errors.New("--schema can't go with --split or --part, since one part's triggers would act on the next one's rows; run it on the whole job when the parts are done")
	}
	return stream.Find(ctx, env, c.FinderFlags, wire.Lines, func(sink *finder.Sink) error {
		accounts, err := c.Connect.Load(settings.Terminal{AskSecret: env.AskSecret, Warn: sink.Warn})
		if err != nil {
			return err
		}
		source, err := accounts.Source(ctx, c.Source)
		if err != nil {
			return err
		}
		target, err := accounts.Target(ctx, c.Target)
		if err != nil {
			return err
		}
		if err := env.Check(c.SplitRule()); err != nil {
			return err
		}
		options := c.Compare.Options(c.Tables)
		options.NameEqualTables = c.Verbose || c.LogFormat == "json"
		servers, err := compare.Connect(ctx, source, target, options.Jobs)
		if err != nil {
			return err
		}
		defer servers.Close()
		if !c.Live(c.StateFlag) {
			return compare.Run(ctx, servers, options, sink, env.Log)
		}
		job, err := compare.NewLiveJob(ctx, servers, options, sink, env.Log)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s %s %q%s", source.Driver.Addr, target.Driver.Addr, c.Tables, c.Compare.Selection())
		return c.RunLive(ctx, env, sink, stream.LiveJob{Job: job, State: c.StateFlag, Name: name, Timeout: time.Duration(c.Connect.Timeout), List: wire.Lines})
	})
}

func main() { os.Exit(cli.Main("tblhash", &command{})) }
