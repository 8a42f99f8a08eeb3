package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"syncpipe/cmd/internal/esflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/indices/repair"
	"syncpipe/internal/wire"
)

type esCommand struct {
	Target       string               `arg:"" optional:"" help:"http://host:9200, or http://host:9200/index to write there whatever the records say. Several nodes stand with commas between them."`
	Jobs         cli.Count            `short:"j" default:"4" placeholder:"JOBS" help:"Have this many requests under way at a time (default: ${default})."`
	Apply        stream.ApplyFlags    `embed:""`
	Create       bool                 `help:"Make a missing index from its index record."`
	Schema       bool                 `help:"Carry out the object records of esdump --schema: mappings, aliases, templates, pipelines and so on. Implies --create."`
	BulkSize     cli.Size             `default:"5MiB" placeholder:"SIZE" help:"Put at most this much into one request (default: ${default})."`
	File         esflags.File         `embed:""`
	Access       esflags.Access       `embed:"" group:"Connecting:"`
	Link         esflags.Link         `embed:"" group:"Connecting:"`
	TargetAccess esflags.TargetAccess `embed:"" group:"The same, as esdump spells it:"`
	stream.InputFlags
}

func (*esCommand) Examples() string {
	return `Examples:
  esdump http://old:9200/logs http://new:9200 |
    batch -n 1000 | apply es --delete http://new:9200
  apply es --create http://new:9200/logs-restored < logs.ndjson.zst
  apply es --dry-run --delete -u admin https://new:9200 -p < plan.ndjson
  apply es --config config.yaml --task mend < plan.ndjson > failed.ndjson

Usage: apply es [flags] TARGET

Write, and with --delete remove, the documents that the records on stdin name,
in Elasticsearch or OpenSearch. Records that fail come out on stdout. --dry-run
prints the requests instead.`
}

var _ cli.FlagGuide = (*esCommand)(nil)

// Misplaced knows the other store's flags.
func (*esCommand) Misplaced(word string) string {
	return esflags.Counterparts.Advice(word)
}

func (c *esCommand) Run(ctx context.Context, env *cli.Env) error {
	workers := int(c.Jobs)
	if c.Apply.DryRun {
		workers = 1 // so that the requests are printed in order
	}
	open := func(out io.Writer) (applier.Target, error) { return c.open(ctx, env, out) }
	return stream.Apply{Flags: c.Apply, Input: c.InputFlags, Framing: wire.Lines, Workers: workers, UngroupedBatch: 2000, Timeout: time.Duration(c.Link.Timeout), Open: open}.Run(ctx, env)
}

// open connects to the target. A dry run prints its requests to out.
func (c *esCommand) open(ctx context.Context, env *cli.Env, out io.Writer) (applier.Target, error) {
	end, err := c.endpoint(ctx, env)
	if err != nil {
		return nil, err
	}
	if err := env.Check(esRules(env, end)...); err != nil {
		return nil, err
	}
	cluster, err := end.Connect(ctx, env)
	if err != nil {
		return nil, err
	}
	cluster.WaitWhileAway(ctx, func(text string) { env.Log.Warn(text) })
	options := repair.Options{Create: c.Create || c.Schema, Schema: c.Schema, BulkSize: int64(c.BulkSize), Deletes: c.Apply.Deletes().Allowed, Rename: end.Operand.Index}
	if c.Apply.DryRun {
		options.DryRun = out
	}
	target, err := repair.Open(cluster, options, env.Log)
	if err != nil {
		return nil, err
	}
	env.AtExit(target.Close)
	return target, nil
}

func esRules(env *cli.Env, end esflags.Endpoint) []cli.Rule {
	rules := slices.Concat([]cli.Rule{maxDeleteRule(env)}, end.Rules(""), end.Rules("target."))
	for name := range strings.FieldsSeq("user password api-key ssl-ca ssl-cert ssl-key aws-profile aws-region aws-service") {
		rules = append(rules, cli.Rule{Flags: name, When: env.Given("target." + name), Why: "--target." + name + " is given too"})
	}
	return rules
}

func (c *esCommand) endpoint(ctx context.Context, env *cli.Env) (esflags.Endpoint, error) {
	end := esflags.Endpoint{Role: "target", Access: esflags.Access(c.TargetAccess).Or(c.Access), Link: c.Link}
	task, err := c.File.Load()
	if err != nil {
		return end, err
	}
	if err := end.SetOperand(c.Target); err != nil {
		return end, err
	}
	if task != nil {
		esflags.SetLogLevel(ctx, env, task.LogLevel)
		end.FromFile = task.Target
		env.ReportOperands(end.Report(env, c.Target))
	}
	if !end.Given() {
		return end, errors.New("give a TARGET, or --config and --task; see apply es --help")
	}
	return end, nil
}
