// Batch groups the records of a stream by number, size and time.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/batcher"
	"syncpipe/internal/cli"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

type command struct {
	Records cli.Count    `short:"n" default:"1000" placeholder:"RECORDS" help:"End a batch at this many records (default: ${default})."`
	Bytes   cli.Size     `placeholder:"SIZE" help:"Keep a batch within this size. A file record weighs as much as its file."`
	Timeout cli.Duration `short:"t" default:"1s" placeholder:"TIME" help:"End a batch this long after its first record (default: ${default})."`
	Queue   cli.Count    `placeholder:"RECORDS" help:"Stop reading while this many records wait (default: 10 batches)."`
	Rate    float64      `placeholder:"PER_SECOND" help:"Pass on at most this many records a second."`
	Null    bool         `short:"0" help:"Read and write NUL-terminated paths."`
	Zstd    bool         `short:"z" help:"Compress the output, or each COMMAND's input."`
	Jobs    cli.Count    `short:"j" default:"1" placeholder:"JOBS" help:"Run this many COMMANDs at a time (default: ${default})."`
	stream.InputFlags
	cli.Common

	program []string // COMMAND; nil without a "--"
}

func (*command) Examples() string {
	return `Examples:
  find-diff src/ nas:dst/ | batch -n 1000 | apply files src/ nas:dst/
  find-diff vm/ /mnt/vm/ | batch --bytes 10GiB -t 5s | apply files vm/ /mnt/vm/
  find . -print0 | batch -0 -n 500 -j 4 -- xargs -0 chmod go-w

Usage: batch [flags] [-- COMMAND...]

Group the lines on stdin into batches, each followed by an empty line. With a
COMMAND, give each batch to a new process on its stdin instead.`
}

func (c *command) Validate() error {
	if !(c.Rate >= 0) { // NaN too
		return errors.New("--rate must be above 0")
	}
	return nil
}

var _ cli.RestTaker = (*command)(nil)

// TakeRest takes COMMAND.
func (c *command) TakeRest(words []string) error {
	c.program = words
	return nil
}

// guardsWholeRun matches the flags with which apply judges its input as a whole, also behind ssh or sh -c.
var guardsWholeRun = regexp.MustCompile(`\bapply\b.*\s(--max-delete|--delete-after)\b`)

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.program != nil && len(c.program) == 0 {
		env.Log.Warn("-- has no effect: no COMMAND follows it, so the batches go to stdout")
	}
	if match := guardsWholeRun.FindStringSubmatch(strings.Join(c.program, " ")); match != nil {
		env.Log.Warn(match[1] + " holds for each batch alone, since each starts a new apply; to guard the whole run, pipe batch into one apply")
	}
	if err := env.Check(
		cli.Rule{Flags: "jobs", When: len(c.program) == 0, Why: "there is no COMMAND to run"},
		cli.Rule{Flags: "rate", When: c.Rate == 0, Why: "0 sets no limit"},
	); err != nil {
		return err
	}
	style := wire.Style{Framing: stream.Framing(c.Null), Compress: c.Zstd}
	in, err := c.Open(env, style.Framing)
	if err != nil {
		return err
	}
	stage := &batcher.Stage{Rate: c.Rate, Log: env.Log, Told: env.ToldMark(), Limits: batcher.Limits{
		Records: int(c.Records), Weight: int64(c.Bytes), Timeout: time.Duration(c.Timeout),
		Queue: int(cmp.Or(c.Queue, 10*c.Records)),
	}}
	start := time.Now()
	if len(c.program) > 0 {
		run := &batcher.Command{
			Args: c.program, Input: style, Stdout: env.Stdout(), Stderr: env.Stderr(),
			Told: cli.ToldMarkFor, OnTerminal: env.TerminalShowsAll(),
		}
		err = stage.Exec(ctx, env.Abort, in.Scanner, run, int(c.Jobs))
	} else {
		err = pipe(ctx, env, stage, in, style)
	}
	if err == nil && stage.Passed != nil {
		err = stage.Passed
	} else if stage.Passed != nil {
		env.Relay(stage.Passed) // the next stage counts on that
	}
	onlyError := stage.Passed != nil && stage.Records == 1
	passedRecordsOn := stage.Records > 0 && !onlyError
	readerHasGone := errors.Is(err, wire.ErrClosed)
	wantsSummary := err == nil || (passedRecordsOn && !readerHasGone)
	if wantsSummary {
		env.Log.Info(fmt.Sprintf("%s in %s", report.Plural(stage.Records, "record", "records"), report.Plural(stage.Batches, "batch", "batches")),
			"records", stage.Records, "batches", stage.Batches, "seconds", time.Since(start).Seconds())
	}
	if err == nil && stage.Rounds > 0 {
		return cli.ErrFinished
	}
	return err
}

func pipe(ctx context.Context, env *cli.Env, stage *batcher.Stage, in *cli.Input, style wire.Style) error {
	out, err := env.OpenOutput(style)
	if err != nil {
		return err
	}
	defer env.WatchStdout()()
	err = stage.Pipe(ctx, in.Scanner, out)
	return cmp.Or(err, out.Close(env.Incomplete(err)))
}

func main() { os.Exit(cli.Main("batch", &command{})) }
