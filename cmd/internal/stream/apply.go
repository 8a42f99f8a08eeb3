package stream

import (
	"cmp"
	"context"
	"errors"
	"io"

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
	// Open returns the target. In a dry run, that prints to out what it would do.
	Open func(out io.Writer) (applier.Target, error)
}

// Run applies stdin. When ctx ends, the batches in flight are finished.
func (a Apply) Run(ctx context.Context, env *cli.Env) error {
	in, err := a.Input.Open(env, a.Framing)
	if err != nil {
		return err
	}
	out, err := env.OpenOutput(wire.Style{Framing: wire.Lines})
	if err != nil {
		return err
	}
	target, err := a.Open(out)
	if err != nil {
		return cmp.Or(err, out.Close(env.Incomplete(err)))
	}
	run := applier.New(target, out, env.Log, applier.Options{
		Deletes: a.Flags.Deletes(), DryRun: a.Flags.DryRun, Retries: int(a.Flags.Retries),
		Workers: a.Workers, UngroupedBatch: a.UngroupedBatch,
	})
	hideStatus := a.showStatus(env, in, run)
	stopWatching := env.WatchStdout()
	err = run.Round(ctx, env.Abort, in.Scanner)
	stopWatching()
	hideStatus()

	// Failed records alone get no error record, so that they can be fed back as they are.
	err = cmp.Or(err, out.Close(env.Incomplete(err)))
	if deservesSummary(err, run.Progress().Items) {
		run.Summary(err == nil).Log(env.Log)
	}
	return cmp.Or(err, run.Failures())
}

// showStatus leaves the terminal to the finder, if one feeds us through a pipe.
func (a Apply) showStatus(env *cli.Env, in *cli.Input, run *applier.Applier) (hide func()) {
	if in.Size == 0 && !a.Flags.Progress {
		return func() {}
	}
	return env.ShowStatus(a.Flags.Progress, func() report.Progress {
		progress := run.Progress()
		progress.Done = in.Done()
		return progress
	})
}
