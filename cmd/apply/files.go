package main

import (
	"context"
	"io"
	"time"

	"syncpipe/cmd/internal/rsyncflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/report"
)

type filesCommand struct {
	Operands []string          `arg:"" name:"src-dst" help:"SRC... DST, exactly as the finder was given them."`
	Jobs     cli.Count         `short:"j" default:"4" placeholder:"JOBS" help:"Work on this many batches at a time (default: ${default})."`
	Null     bool              `short:"0" help:"Read NUL-terminated paths to copy, not records."`
	Copier   copierFlags       `embed:""`
	Apply    stream.ApplyFlags `embed:""`
	Rsync    rsyncflags.Flags  `embed:""`
	stream.InputFlags

	rsyncArgs []string
}

func (*filesCommand) Examples() string {
	return `Examples:
  find-diff src/ nas:dst/ | batch -n 1000 | apply files src/ nas:dst/
  find-diff a/ b/ | batch -n 1000 | apply files --delete --max-delete 500 a/ b/
  apply files -j 8 a/ nas:b/ -- -z --bwlimit=20m < plan.ndjson > failed.ndjson
  apply files --remote-bin bin/apply a/ nas:b/ < plan.ndjson
  find . -print0 | batch -0 | apply files -0 ./ /mnt/copy

Usage: apply files [flags] SRC... DST [-- RSYNC-OPTIONS]

Copy, and with --delete remove, what the records on stdin name. RSYNC-OPTIONS
add to the default, -lptgoD. Records that fail come out on stdout.`
}

var _ cli.RestTaker = (*filesCommand)(nil)

// TakeRest takes RSYNC-OPTIONS.
func (c *filesCommand) TakeRest(words []string) error {
	c.rsyncArgs = words
	return nil
}

var _ cli.FlagGuide = (*filesCommand)(nil)

// Misplaced knows rsync's options.
func (*filesCommand) Misplaced(word string) string { return rsyncopts.Misplaced(word, rsyncopts.Apply) }

func (c *filesCommand) Run(ctx context.Context, env *cli.Env) error {
	rsyncflags.Report(env, c.rsyncArgs)
	c.rsyncArgs = append(c.Copier.rsyncArgs(), c.rsyncArgs...)
	if asked, err := c.Rsync.Settings(c.rsyncArgs).Parse(rsyncopts.Apply); err == nil { // else open reports it, in the stream too
		c.Apply.Progress = c.Apply.Progress || asked.Progress
	}
	bytes := new(report.Bytes)
	open := func(out io.Writer) (applier.Target, error) {
		job, err := c.Rsync.ParseJob(c.Operands, c.Null)
		if err != nil {
			return nil, err
		}
		if err := env.Check(
			cli.Rule{Flags: "delete delete-after max-delete", When: c.Null, Why: "a bare path is always one to copy"},
			maxDeleteRule(env),
			cli.Rule{Flags: "remote-bin rsh timeout", When: !job.Remote(), Why: "neither side is remote"},
		); err != nil {
			return nil, err
		}
		asked, err := c.readRsyncOptions(env, job)
		if err != nil {
			return nil, err
		}
		rules, err := readRules(env, job, asked)
		if err != nil {
			return nil, err
		}
		if asked, err = c.spellOutXattrRules(rules); err != nil {
			return nil, err
		}
		copier, err := c.openCopier(ctx, env, job, asked, bytes)
		if err != nil {
			return nil, err
		}
		for _, hazard := range job.Hazards() {
			env.Log.Warn(hazard)
		}
		target := repair.New(copier, repair.Options{
			Job: job, Asked: *asked, Rules: rules, Changes: env.Stderr(), AllowEmptySource: c.Rsync.AllowEmptySource, Workers: int(c.Jobs), Log: env.Log,
		})
		if c.Apply.DryRun {
			return repair.Preview{Target: target, Out: env.WrapLines(out)}, nil
		}
		return target, nil
	}
	return stream.Apply{Flags: c.Apply, Input: c.InputFlags, Framing: stream.Framing(c.Null), Workers: int(c.Jobs), Timeout: time.Duration(c.Rsync.Timeout), Open: open, Bytes: bytes, Operands: c.Operands}.Run(ctx, env)
}

// spellOutXattrRules makes an option of each rule that picks extended attributes, since no copier reads a file of rules.
func (c *filesCommand) spellOutXattrRules(rules filter.Rules) (*rsyncopts.Parsed, error) {
	var options []string
	for _, rule := range rules.XattrRules() {
		options = append(options, "--filter="+rule)
	}
	c.rsyncArgs = append(options, c.rsyncArgs...)
	return c.Rsync.Settings(c.rsyncArgs).Parse(rsyncopts.Apply)
}
