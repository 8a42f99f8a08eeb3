package applier

import (
	"cmp"
	"context"
	"errors"
	"io"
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
	// NamesItems has a failure told by its item, and not by its line in the input, even off a terminal.
	NamesItems bool
	// Retries is how often a transient fault is tried again.
	Retries int
	// Patience is how long, beyond Retries, a store that is out of reach is waited for while a finder follows.
	Patience time.Duration
	// Workers is how many batches run at a time.
	Workers int
	// UngroupedBatch, if not 0, is a smaller batch for input that no batch stage has grouped.
	UngroupedBatch int
	// Units, if not nil, count the records of each tree, table or index.
	Units *report.Units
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
		target:  retrying{inner: target, retries: options.Retries, patience: options.Patience, log: log},
		ledger:  &ledger{log: log, out: out, dryRun: options.DryRun, namesItems: options.NamesItems, units: options.Units, skipped: map[string]int64{}},
		start:   time.Now(),
	}
}

// Run applies the records of an input up to its end, and settles the target after each round.
// Nothing is held when it returns. Work in flight goes on after ctx has ended, until abort does.
//
// An error means that some input was neither applied nor printed.
func (a *Applier) Run(ctx, abort context.Context, scanner *wire.Scanner) error {
	a.ledger.framing = scanner.Framing()
	limits := inputLimits
	limits.Ungrouped = a.options.UngroupedBatch
	in := &input{batches: batcher.Start(scanner, limits)}
	defer in.batches.Stop()
	interrupted := ctx.Err
	a.target.worthWaiting = func() bool { return in.batches.Following() && interrupted() == nil }
	ctx, stop := in.batches.WindDown(ctx)
	defer stop(nil)
	a.ledger.stopped = func() error { return context.Cause(ctx) }

	for gate := (&gate{deletes: a.options.Deletes}); ; gate = gate.next() {
		if err := a.round(ctx, abort, stop, gate, in); err != nil {
			return err
		}
		if err := in.awaitRound(ctx); errors.Is(err, io.EOF) {
			return cmp.Or(in.incomplete, a.ledger.lost())
		} else if err != nil {
			return cmp.Or(context.Cause(ctx), in.incomplete, err)
		}
	}
}

func (a *Applier) round(ctx, abort context.Context, stop context.CancelCauseFunc, gate *gate, in *input) error {
	r := &round{
		target:    a.target,
		gate:      gate,
		ledger:    a.ledger,
		workers:   newWorkers(a.options.Workers),
		backlog:   newBacklog(),
		afterData: spill.NewLog(backlogMemory),

		batchSize: cmp.Or(a.options.UngroupedBatch, deferredBatch),
		abort:     abort,
		stop:      stop,
	}
	defer r.backlog.close()
	defer r.afterData.Close()
	return r.run(ctx, in)
}

// HadRounds reports whether the input came from a finder that follows.
func (a *Applier) HadRounds() bool { return a.ledger.rounds > 0 }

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
		Complete: wholeInput && l.failed == l.mended,
		Elapsed:  time.Since(a.start),
		Repair:   &report.Repair{Skipped: l.skipped, Failed: l.failed - l.mended, Mended: l.mended, DryRun: l.dryRun, Caveats: caveats},
	}
}
