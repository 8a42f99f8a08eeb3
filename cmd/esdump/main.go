// Esdump prints the documents of indices, or those that differ between two clusters.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/cli"
	"syncpipe/internal/finder"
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
	stream.FinderFlags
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
		return c.listTasks(env)
	}
	task, loadErr := c.File.Load()
	if task != nil {
		task.SetLevel(ctx, env)
	}
	return stream.Find(ctx, env, c.FinderFlags, wire.Lines, func(sink *finder.Sink) error {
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
		if err := env.Check(c.flagRules(scan, source, target)...); err != nil {
			return err
		}
		if scan.Source, err = indices.Connect(ctx, env, source); err != nil {
			return err
		}
		if len(target.Addresses) > 0 {
			if scan.Target, err = indices.Connect(ctx, env, target); err != nil {
				return err
			}
		}
		return scan.Run(ctx, sink)
	})
}

func (c *command) listTasks(env *cli.Env) error {
	const why = "--list-tasks only prints the tasks of the file"
	if err := env.Check(
		cli.Rule{Flags: "list-tasks", When: c.Source+c.Target+c.File.Task != "", Why: "it runs nothing, so it takes no --task, SOURCE or TARGET", Refuse: true},
		cli.Rule{Flags: env.FlagsBut("list-tasks", "config", "quiet", "verbose", "log-format"), When: true, Why: why},
	); err != nil {
		return err
	}
	return c.File.List(env.Stdout())
}

// flagRules takes the scan and its ends as the config file has completed them.
func (c *command) flagRules(scan *compare.Scan, source, target indices.Endpoint) []cli.Rule {
	dump := len(target.Addresses) == 0
	namesIndices := scan.SourceIndex != "" || len(scan.Pair) > 0
	names := scan.SourceIndex + strings.Join(scan.Pair, " ")
	hasPattern := len(scan.IndexPattern) > 0 || strings.ContainsAny(names, "*,") || strings.Contains(names, "_all")
	return slices.Concat([]cli.Rule{
		c.SplitRule(),
		{Flags: indices.AccessFlags("target.") + " ignore-field memory", When: dump, Why: "there is no TARGET, so this is a dump"},
		{Flags: "definition", When: !dump, Why: "it is for a dump; a comparison prints the definition of each index that the target lacks"},
		{Flags: "dot-indices", When: namesIndices && !hasPattern, Why: "the indices are named, not matched by a pattern"},
	}, source.Rules(""), target.Rules("target."))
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
