package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/config"
	"syncpipe/internal/indices/repair"
	"syncpipe/internal/wire"
)

type esCommand struct {
	Target       string               `arg:"" optional:"" help:"http://host:9200, or http://host:9200/index to write there whatever the records say. Several nodes stand with commas between them."`
	Jobs         cli.Count            `short:"j" default:"4" placeholder:"JOBS" help:"Have this many requests under way at a time (default: ${default})."`
	Apply        stream.ApplyFlags    `embed:""`
	Repair       repair.Flags         `embed:""`
	File         config.Flags         `embed:""`
	Access       indices.Access       `embed:"" group:"Connecting:"`
	Link         indices.LinkFlags    `embed:"" group:"Connecting:"`
	TargetAccess indices.TargetAccess `embed:"" group:"The same, as esdump spells it:"`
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

func (c *esCommand) Run(ctx context.Context, env *cli.Env) error {
	workers := int(c.Jobs)
	if c.Apply.DryRun {
		workers = 1 // so that the requests are printed in order
	}
	open := func(out io.Writer) (applier.Target, error) {
		end, err := c.endpoint(ctx, env)
		if err != nil {
			return nil, err
		}
		if err := env.Check(esRules(env, end)...); err != nil {
			return nil, err
		}
		settings := repair.Config{Flags: c.Repair, Deletes: c.Apply.Deletes().Allowed, Rename: end.Index, Log: env.Log}
		if c.Apply.DryRun {
			settings.Script = out
		}
		if settings.Cluster, err = indices.Connect(ctx, env, end); err != nil {
			return nil, err
		}
		target, err := repair.Open(settings)
		if err != nil {
			return nil, err
		}
		env.AtExit(target.Close)
		return target, nil
	}
	return stream.Apply{Flags: c.Apply, Input: c.InputFlags, Framing: wire.Lines, Workers: workers, UngroupedBatch: 2000, Open: open}.Run(ctx, env)
}

func esRules(env *cli.Env, end indices.Endpoint) []cli.Rule {
	rules := slices.Concat([]cli.Rule{maxDeleteRule(env)}, end.Rules(""), end.Rules("target."))
	for name := range strings.FieldsSeq("user password api-key ssl-ca ssl-cert ssl-key") {
		rules = append(rules, cli.Rule{Flags: name, When: env.Given("target." + name), Why: "--target." + name + " is given too"})
	}
	return rules
}

func (c *esCommand) endpoint(ctx context.Context, env *cli.Env) (indices.Endpoint, error) {
	end := indices.Endpoint{Role: "target", Access: indices.Access(c.TargetAccess).Or(c.Access), LinkFlags: c.Link}
	task, err := c.File.Load()
	if err != nil {
		return end, err
	} else if task == nil && c.Target == "" {
		return end, errors.New("give a TARGET, or --config and --task; see apply es --help")
	}
	if c.Target != "" {
		if end.Place, err = indices.ParsePlace(c.Target); err != nil {
			return end, fmt.Errorf("the target: %w", err)
		}
	}
	if task != nil {
		task.SetLevel(ctx, env)
		task.Target.Fill(&end)
	}
	return end, nil
}
