// Esdump prints the documents of indices, or those that differ between two clusters.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/wire"
)

type command struct {
	Source string `arg:"" optional:"" help:"http://host:9200/index. Several nodes stand with commas between them."`
	Target string `arg:"" optional:"" help:"The same for the cluster that is to match it. Without it, every document is printed."`
	compare.Flags
	SourceAccess indices.Access       `embed:"" group:"Connecting to the source:"`
	TargetAccess indices.TargetAccess `embed:"" group:"Connecting to the target:"`
	Link         indices.LinkFlags    `embed:"" group:"Connecting to both:"`
	cli.FinderFlags
	cli.Common
}

func (*command) Examples() string {
	return `Examples:
  esdump http://old:9200/logs http://new:9200
  esdump http://old:9200/logs http://new:9200 | batch -n 1000 | apply es --delete http://new:9200
  esdump --definition -z http://old:9200/logs > logs.ndjson.zst
  esdump --index-pattern '^shop-' --ignore-field event.ingested --exit-code http://old:9200 http://new:9200

Usage: esdump [flags] SOURCE [TARGET]

Print a record for each document of SOURCE or, with a TARGET, for each that is
missing, changed or extra there. No document is changed.`
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	return env.Find(ctx, c.FinderFlags, wire.Lines, func(report *cli.Report) error {
		ends, err := c.endpoints()
		if err != nil {
			return err
		}
		scan := &compare.Scan{Flags: c.Flags, SourceIndex: ends[0].Index}
		if scan.Source, err = indices.Connect(ctx, env, ends[0]); err != nil {
			return err
		}
		if len(ends) > 1 {
			scan.TargetIndex = ends[1].Index
			if scan.Target, err = indices.Connect(ctx, env, ends[1]); err != nil {
				return err
			}
		}
		return scan.Run(ctx, report)
	})
}

// endpoints returns the source, and the target if there is one.
func (c *command) endpoints() ([]indices.Endpoint, error) {
	if c.Source == "" {
		return nil, errors.New("give a SOURCE; see esdump --help")
	}
	ends := []indices.Endpoint{
		{Role: "source", Access: c.SourceAccess, LinkFlags: c.Link},
		{Role: "target", Access: indices.Access(c.TargetAccess), LinkFlags: c.Link},
	}
	if c.Target == "" {
		ends = ends[:1]
	}
	for i := range ends {
		var err error
		if ends[i].Place, err = indices.ParsePlace([...]string{c.Source, c.Target}[i]); err != nil {
			return nil, fmt.Errorf("the %s: %w", ends[i].Role, err)
		}
	}
	return ends, nil
}

func main() { os.Exit(cli.Main("esdump", &command{})) }
