package applier

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"syncpipe/internal/batcher"
	"syncpipe/internal/cli"
	"syncpipe/internal/wire"
)

// inputLimits cut up input that no batch stage has grouped.
var inputLimits = batcher.Limits{Records: 10000, Timeout: 100 * time.Millisecond, Queue: 1, KeepEnds: true}

// deferredBatch is how many deletes that have waited go into a batch, unless the store has a size of its own.
const deferredBatch = 1000

// A Job is one run of apply.
type Job struct {
	Flags   Flags
	Input   cli.InputFlags
	Framing wire.Framing
	Workers int
	// Ungrouped, if not 0, is a smaller batch for input that no batch stage has grouped.
	Ungrouped int
	// Open returns the target. In a dry run, that prints to out what it would do.
	Open func(out io.Writer) (Target, error)
}

// Run applies stdin. When ctx ends, the batches in flight are finished.
func (j Job) Run(ctx context.Context, env *cli.Env) error {
	in, err := env.OpenInput(j.Input, j.Framing)
	if err != nil {
		return err
	}
	out, err := env.OpenOutput(wire.Style{Framing: wire.Lines})
	if err != nil {
		return err
	}
	target, err := j.Open(out)
	if err != nil {
		return cmp.Or(err, out.Close(env.Incomplete(err)))
	}
	book := &ledger{
		log: env.Log, out: out, framing: j.Framing, dryRun: j.Flags.DryRun,
		applied: map[wire.Op]int64{}, skipped: map[string]int64{},
	}
	hide, start := func() {}, time.Now()
	if in.Size > 0 || j.Flags.Progress {
		hide = env.ShowStatus(j.Flags.Progress, func() cli.Progress {
			p := book.progress()
			p.Done = in.Done()
			return p
		})
	}
	unwatch := env.WatchStdout()
	err = j.applyAll(ctx, env.Abort, in.Scanner, target, book)
	unwatch()
	hide()
	// Failed records alone get no error record, so that they can be fed back as they are.
	err = cmp.Or(err, book.lost())
	err = cmp.Or(err, out.Close(env.Incomplete(err)))
	if err == nil || book.settled > 0 && !errors.Is(err, cli.ErrClosed) {
		book.summarise(start, err == nil && book.failed == 0)
	}
	return cmp.Or(err, book.failure())
}

// applyAll applies a stream. Work in flight goes on after ctx has ended, until abort does.
func (j Job) applyAll(ctx, abort context.Context, in *wire.Scanner, target Target, book *ledger) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limits := inputLimits
	limits.Ungrouped = j.Ungrouped
	batches := batcher.Start(in, limits)
	defer batches.Stop()
	r := &round{
		target:  retrying{target, int(j.Flags.Retries), book.log},
		gate:    &gate{flags: j.Flags},
		ledger:  book,
		workers: newWorkers(j.Workers),
		locks:   newItemLocks(),
		backlog: newBacklog(),

		batchSize: cmp.Or(j.Ungrouped, deferredBatch),
		abort:     abort,
		stop:      stop,
	}
	defer r.backlog.close()
	return r.run(ctx, batches)
}
