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
	"syncpipe/internal/indices/config"
	"syncpipe/internal/wire"
)

type command struct {
	Source string `arg:"" optional:"" help:"http://host:9200/index. Several nodes stand with commas between them."`
	Target string `arg:"" optional:"" help:"The same for the cluster that is to match it. Without it, every document is printed."`
	compare.Flags
	SourceAccess indices.Access       `embed:"" group:"Connecting to the source:"`
	TargetAccess indices.TargetAccess `embed:"" group:"Connecting to the target:"`
	Link         indices.LinkFlags    `embed:"" group:"Connecting to both:"`
	File         config.Flags         `embed:""`
	ListTasks    bool                 `group:"From ela's YAML:" help:"Print each task's name, action and action_size, with tabs between."`
	cli.FinderFlags
	cli.Common
}

func (*command) Examples() string {
	return `Examples:
  esdump http://old:9200/logs http://new:9200
  esdump http://old:9200/logs http://new:9200 | batch -n 1000 |
    apply es --delete http://new:9200
  esdump --definition -z http://old:9200/logs > logs.ndjson.zst
  esdump --index-pattern '^shop-' --exit-code http://old:9200 http://new:9200
  esdump --config config.yaml --task check-orders

Usage: esdump [flags] SOURCE [TARGET]
       esdump [flags] --config FILE --task NAME

Print a record for each document of SOURCE or, with a TARGET, for each that is
missing, changed or extra there. No document is changed.`
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.ListTasks {
		return c.File.List(env.Stdout())
	}
	task, loadErr := c.File.Load()
	if task != nil {
		task.SetLevel(ctx, env)
	}
	return env.Find(ctx, c.FinderFlags, wire.Lines, func(report *cli.Report) error {
		if loadErr != nil {
			return loadErr // from here it reaches the next stage too
		}
		source, target, err := c.endpoints(task)
		if err != nil {
			return err
		}
		scan := &compare.Scan{Flags: c.Flags, SourceIndex: source.Index, TargetIndex: target.Index}
		if task != nil {
			if err := task.Fill(scan); err != nil {
				return err
			}
		}
		if scan.Source, err = indices.Connect(ctx, env, source); err != nil {
			return err
		}
		if len(target.Addresses) > 0 {
			if scan.Target, err = indices.Connect(ctx, env, target); err != nil {
				return err
			}
		}
		return scan.Run(ctx, report)
	})
}

// endpoints returns both ends; the target of a dump has no addresses. task may be nil.
func (c *command) endpoints(task *config.Task) (source, target indices.Endpoint, err error) {
	source = indices.Endpoint{Role: "source", Access: c.SourceAccess, LinkFlags: c.Link}
	target = indices.Endpoint{Role: "target", Access: indices.Access(c.TargetAccess), LinkFlags: c.Link}
	operands := [...]string{c.Source, c.Target}
	for i, end := range [...]*indices.Endpoint{&source, &target} {
		if operands[i] == "" {
			continue
		}
		if end.Place, err = indices.ParsePlace(operands[i]); err != nil {
			return source, target, fmt.Errorf("the %s: %w", end.Role, err)
		}
	}
	if task != nil {
		task.Source.Fill(&source)
		task.Target.Fill(&target)
	} else if c.Source == "" {
		err = errors.New("give a SOURCE, or --config and --task; see esdump --help")
	}
	return source, target, err
}

func main() { os.Exit(cli.Main("esdump", &command{})) }
