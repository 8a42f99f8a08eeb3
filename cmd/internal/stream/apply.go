package stream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// ApplyFlags are the flags that every subcommand of apply has.
type ApplyFlags struct {
	Delete      bool   `help:"Carry out delete records. Without it they are only counted."`
	DeleteAfter bool   `help:"As --delete, but only when the input has ended without an error. Past --max-delete, none is done."`
	MaxDelete   *int64 `placeholder:"N" help:"Carry out at most N deletes; the rest fail."`
	DryRun      bool   `short:"n" help:"Print what would be done, and change nothing."`
	Retries     uint16 `default:"5" placeholder:"N" help:"Try again this often after a transient fault (default: ${default})."`
	Progress    bool   `help:"Show a status line even when reading from a pipe."`
	cli.ReportFlags
}

// Validate is called by kong.
func (f *ApplyFlags) Validate() error {
	if f.MaxDelete != nil && *f.MaxDelete < 0 {
		return errors.New("--max-delete must be 0 or more")
	}
	return nil
}

// Deletes says which deletes the flags allow.
func (f ApplyFlags) Deletes() applier.Deletes {
	return applier.Deletes{Allowed: f.Delete || f.DeleteAfter, AfterInput: f.DeleteAfter, Most: f.MaxDelete}
}

// An Apply is one run of apply.
type Apply struct {
	Flags   ApplyFlags
	Input   InputFlags
	Framing wire.Framing
	// Workers and UngroupedBatch are as in applier.Options.
	Workers, UngroupedBatch int
	// Timeout is how long the target is waited for while a finder follows.
	Timeout time.Duration
	// Open returns the target. In a dry run, that prints to out what it would do.
	Open func(out io.Writer) (applier.Target, error)
	// Bytes is what the target's copier feeds, or nil for a store that has no files.
	Bytes *report.Bytes
	// Operands are SRC... DST, or nil for a store that has no files.
	Operands []string
}

// Run applies stdin. When ctx ends, the batches in flight are finished.
func (a Apply) Run(ctx context.Context, env *cli.Env) error {
	in, err := a.Input.Open(env, a.Framing)
	if err != nil {
		return err
	}
	in.EndsPipeline = true
	out, err := env.OpenOutput(wire.Style{Framing: wire.Lines})
	if err != nil {
		return err
	}
	target, err := a.Open(out)
	if err != nil {
		return cmp.Or(err, out.Close(env.Incomplete(err)))
	}
	patience := a.Timeout
	if in.Size > 0 {
		patience = 0 // the finder has ended long ago
	}
	var units *report.Units
	if env.Reporting() {
		units = new(report.Units)
		units.SetTrees(env.TreeNames(a.Operands))
	}
	status := a.newStatus(env, in)
	run := applier.New(status.watch(target), out, env.Log, applier.Options{
		Deletes: a.Flags.Deletes(), DryRun: a.Flags.DryRun, Retries: int(a.Flags.Retries),
		Workers: a.Workers, UngroupedBatch: a.UngroupedBatch, Patience: patience, Units: units,
		NamesItems: env.RunBySyncpipe(),
	})
	hideStatus := status.show(run)
	stopWatching := env.WatchStdout()
	err = run.Run(ctx, env.Abort, in.Scanner)
	stopWatching()
	hideStatus()
	env.TellRepeats()

	// Failed records alone get no error record, so that they can be fed back as they are.
	err = cmp.Or(err, out.Close(env.Incomplete(err)))
	summary := run.Summary(err == nil)
	summary.Bytes, summary.Units = a.Bytes, units
	env.Summarise(summary, deservesSummary(err, run.Progress().Items))
	if err = cmp.Or(err, run.Failures()); err == nil && run.HadRounds() {
		return cli.ErrFinished
	}
	return err
}
