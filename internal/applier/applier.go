package applier

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"syncpipe/internal/batcher"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// inputLimits cut up input that no batch stage has grouped.
var inputLimits = batcher.Limits{Records: 10000, Timeout: 100 * time.Millisecond, Queue: 1, KeepEnds: true}

// deferredBatch is how many deletes that have waited go into a batch, unless the store has a size of its own.
const deferredBatch = 1000

// Options say how records are applied, whatever the store.
type Options struct {
	Deletes Deletes
	// DryRun says that the target only prints what it would do, so failed records must keep off stdout.
	DryRun bool
	// Retries is how often a transient fault is tried again.
	Retries int
	// Workers is how many batches run at a time.
	Workers int
	// UngroupedBatch, if not 0, is a smaller batch for input that no batch stage has grouped.
	UngroupedBatch int
}

// An Applier takes records to one target, a round at a time.
type Applier struct {
	options Options
	target  retrying
	ledger  *ledger
	start   time.Time
}

// New returns an Applier that prints the records that fail to out.
func New(target Target, out *wire.Writer, log *slog.Logger, options Options) *Applier {
	return &Applier{
		options: options,
		target:  retrying{inner: target, retries: options.Retries, log: log},
		ledger:  &ledger{log: log, out: out, dryRun: options.DryRun, skipped: map[string]int64{}},
		start:   time.Now(),
	}
}

// Round applies the records of an input up to its end, and settles the target. Nothing
// is held when it returns. Work in flight goes on after ctx has ended, until abort does.
//
// An error means that some input was neither applied nor printed.
func (a *Applier) Round(ctx, abort context.Context, in *wire.Scanner) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a.ledger.framing = in.Framing()
	limits := inputLimits
	limits.Ungrouped = a.options.UngroupedBatch
	batches := batcher.Start(in, limits)
	defer batches.Stop()
	r := &round{
		target:    a.target,
		gate:      &gate{deletes: a.options.Deletes},
		ledger:    a.ledger,
		workers:   newWorkers(a.options.Workers),
		locks:     newItemLocks(),
		backlog:   newBacklog(),
		afterData: spill.NewLog(backlogMemory),

		batchSize: cmp.Or(a.options.UngroupedBatch, deferredBatch),
		abort:     abort,
		stop:      stop,
	}
	defer r.backlog.close()
	defer r.afterData.Close()
	return cmp.Or(r.run(ctx, batches), a.ledger.lost())
}

// Progress is for the status line. Its Items are the records that are done with.
func (a *Applier) Progress() report.Progress { return a.ledger.progress() }

// Failures returns an error if any record has failed.
func (a *Applier) Failures() error { return a.ledger.failure() }

// Summary sums up the rounds so far. wholeInput says that none of them has returned an error.
func (a *Applier) Summary(wholeInput bool) report.Summary {
	l := a.ledger
	var caveats []string
	if qualifier, ok := a.target.inner.(Qualifier); ok {
		caveats = qualifier.Caveats()
	}
	return report.Summary{
		Counts:   l.applied.Counts(),
		Complete: wholeInput && l.failed == 0,
		Elapsed:  time.Since(a.start),
		Repair:   &report.Repair{Skipped: l.skipped, Failed: l.failed, DryRun: l.dryRun, Caveats: caveats},
	}
}
