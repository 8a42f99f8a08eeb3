// Esdump prints the documents of indices, or those that differ between two clusters.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"syncpipe/cmd/internal/esflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/cli"
	"syncpipe/internal/finder"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/config"
	"syncpipe/internal/wire"
)

type command struct {
	Source       string               `arg:"" optional:"" help:"http://host:9200/index. Several nodes stand with commas between them. Or a file, with - for stdin: a dump, elasticdump's output or a _bulk body."`
	Target       string               `arg:"" optional:"" help:"The same for the cluster that is to match it. Without it, every document is printed."`
	Scan         scanFlags            `embed:""`
	SourceAccess esflags.Access       `embed:"" group:"Connecting to the source:"`
	TargetAccess esflags.TargetAccess `embed:"" group:"Connecting to the target:"`
	Link         esflags.Link         `embed:"" group:"Connecting to both:"`
	File         esflags.File         `embed:""`
	ListTasks    bool                 `group:"From ela's YAML:" help:"Print each task's name, action and action_size, with tabs between."`
	Input        stream.InputFlags    `embed:"" group:"What to read:"`
	stream.FinderFlags
	stream.StateFlag
	cli.Common
}

func (*command) Examples() string {
	return `Examples:
  esdump http://old:9200/logs http://new:9200
  esdump http://old:9200/logs http://new:9200 | batch -n 1000 |
    apply es --delete http://new:9200
  esdump --schema --until-quiet 10s http://old:9200/logs http://new:9200 |
    batch -n 1000 | apply es --schema --delete http://new:9200
  esdump --definition -z http://old:9200/logs > logs.ndjson.zst
  esdump --exit-code logs.ndjson.zst http://old:9200
  esdump --index-pattern '^shop-' --exit-code http://old:9200 http://new:9200
  esdump --config config.yaml --task check-orders

Usage: esdump [flags] SOURCE [TARGET]
       esdump [flags] --config FILE --task NAME

Print a record for each document of SOURCE or, with a TARGET, for each that is
missing, changed or extra there. No document is changed.`
}

var _ cli.FlagGuide = (*command)(nil)

// Misplaced knows the other store's flags.
func (*command) Misplaced(word string) string {
	own := cli.Counterparts{
		"--where":          "--query, which takes JSON",
		"--ignore-columns": "--ignore-comparison, which still copies the field",
		"--target.table":   "--pair, or an index in the TARGET",
		"--block-size":     "--scroll-size",
	}
	return cmp.Or(own.Advice(word), esflags.Counterparts.Advice(word))
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.ListTasks {
		return c.listTasks(env)
	}
	task, loadErr := c.File.Load()
	if task != nil {
		esflags.SetLogLevel(ctx, env, task.LogLevel)
	}
	scan := func(sink *finder.Sink) error {
		if loadErr != nil {
			return loadErr // from here it reaches the next stage too
		}
		return c.scan(ctx, env, task, sink)
	}
	if hasTarget := c.Target != "" || task != nil && len(task.Target.Addresses) > 0; hasTarget {
		return stream.Find(ctx, env, c.FinderFlags, wire.Lines, scan)
	}
	return stream.Dump(ctx, env, c.FinderFlags, scan)
}

// scan connects, and prints the records. task is nil without --config.
func (c *command) scan(ctx context.Context, env *cli.Env, task *config.Task, sink *finder.Sink) error {
	source, target, err := c.endpoints(task)
	if err != nil {
		return err
	}
	options := c.Scan.options(source.Operand.Index, target.Operand.Index)
	var fileWarnings []string
	if task != nil {
		fileWarnings = task.Warnings
		options, err = task.Complete(options)
		if err != nil {
			return err
		}
		c.reportTask(env, source, target, options)
	}
	for _, warning := range fileWarnings {
		sink.Warn(warning)
	}
	if flag := c.narrowingFlag(options); flag != "" {
		sink.Partial("the dump was made with " + flag)
	}
	if isFile(c.Source) {
		return c.scanFile(ctx, env, target, options, sink)
	}
	if err := env.Check(c.flagRules(options, source, target)...); err != nil {
		return err
	}

	var clusters compare.Clusters
	clusters.Source, err = source.Connect(ctx, env)
	if err != nil {
		return err
	}
	if target.Given() {
		clusters.Target, err = target.Connect(ctx, env)
		if err != nil {
			return err
		}
	}
	if !c.Live(c.StateFlag) {
		return compare.Run(ctx, clusters, options, sink)
	}
	job, err := compare.NewLive(ctx, clusters, options, sink, c.State)
	if err != nil {
		return err
	}
	defer job.Close()
	return c.RunLive(ctx, env, sink, stream.LiveJob{
		Job: job, State: c.StateFlag, Name: job.Name(), Timeout: time.Duration(c.Link.Timeout), List: wire.Lines, MaxRecord: c.Input.Limit(),
	})
}

// liveFlags need two clusters.
const liveFlags = "recheck follow until-quiet state"

// narrowingFlag returns a flag under which a dump may lack documents of the indices that it names, or "".
func (c *command) narrowingFlag(options compare.Options) string {
	switch {
	case options.Query != "":
		return "--query"
	case len(options.IDs) > 0:
		return "--ids"
	case !c.Part.Whole():
		return "--part"
	case len(c.Only) > 0 && !slices.Contains(c.Only, wire.Create):
		return "--only"
	case options.NoRefresh && !isFile(c.Source):
		return "--no-refresh"
	}
	return ""
}

func (c *command) listTasks(env *cli.Env) error {
	const why = "--list-tasks only prints the tasks of the file"
	if err := env.Check(
		cli.Rule{Flags: "list-tasks", When: c.Source+c.Target+c.File.Task != "", Why: "it runs nothing, so it takes no --task, SOURCE or TARGET", Refuse: true},
		cli.Rule{Flags: env.FlagsBut("list-tasks", "config", "quiet", "verbose", "log-format"), When: true, Why: why},
	); err != nil {
		return err
	}
	if c.File.Config == "" {
		return errors.New("--list-tasks needs --config")
	}
	return config.List(c.File.Config, env.Stdout())
}

// flagRules takes the options and the endpoints as the config file has completed them.
func (c *command) flagRules(options compare.Options, source, target esflags.Endpoint) []cli.Rule {
	dump := !target.Given()
	return slices.Concat([]cli.Rule{
		c.SplitRule(),
		{Flags: esflags.AccessNames("target.") + " ignore-comparison memory", When: dump, Why: "there is no TARGET, so this is a dump"},
		{Flags: "definition", When: !dump, Why: "it is for a dump; a comparison prints the definition of each index that the target lacks"},
		{Flags: "split part", When: options.Schema, Refuse: true, Why: "--schema would have one part's pipelines and write blocks act on the next one's documents; run it on the whole job when the parts are done"},
		{Flags: liveFlags, When: dump, Refuse: true, Why: "there is no TARGET to compare with"},
		{Flags: "max-record", When: c.Recheck == "", Why: "the SOURCE is not a file"},
		{Flags: "dot-indices", When: options.Indices.OnlyNames(), Why: "the indices are named, not matched by a pattern"},
	}, source.Rules(""), target.Rules("target."))
}

// endpoints returns both clusters; the target of a dump is not Given. task may be nil.
func (c *command) endpoints(task *config.Task) (source, target esflags.Endpoint, err error) {
	source = esflags.Endpoint{Role: "source", Access: c.SourceAccess, Link: c.Link}
	target = esflags.Endpoint{Role: "target", Access: esflags.Access(c.TargetAccess), Link: c.Link}
	if task != nil {
		source.FromFile, target.FromFile = task.Source, task.Target
	}
	if isFile(c.Source) {
		return source, target, target.SetOperand(c.Target)
	}
	if err := source.SetOperand(c.Source); err != nil {
		return source, target, err
	}
	if err := target.SetOperand(c.Target); err != nil {
		return source, target, err
	}
	if !source.Given() {
		return source, target, errors.New("give a SOURCE, or --config and --task; see esdump --help")
	}
	return source, target, nil
}

func main() { os.Exit(cli.Main("esdump", &command{})) }
