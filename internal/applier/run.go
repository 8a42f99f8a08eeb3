package applier

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"syncpipe/internal/batcher"
	"syncpipe/internal/cli"
	"syncpipe/internal/wire"
)

// inputLimits cut up input that no batch stage has grouped.
var inputLimits = batcher.Limits{Records: 10000, Timeout: 100 * time.Millisecond, Queue: 1, KeepEnds: true}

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
	r := &run{
		target: retrying{target, int(j.Flags.Retries), env.Log},
		gate:   gate{flags: j.Flags}, ledger: book, abort: env.Abort, held: newShelf(), limits: inputLimits,
	}
	r.limits.Ungrouped = j.Ungrouped
	hide, start := func() {}, time.Now()
	if in.Size > 0 || j.Flags.Progress {
		hide = env.ShowStatus(j.Flags.Progress, func() cli.Progress {
			p := book.progress()
			p.Done = in.Done()
			return p
		})
	}
	unwatch := env.WatchStdout()
	err = r.all(ctx, in.Scanner, j.Workers)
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

type run struct {
	target retrying
	gate   gate
	ledger *ledger
	held   shelf
	limits batcher.Limits
	abort  context.Context //nolint:containedctx // the work in flight outlives the first signal
	// stop keeps new work from starting, after a fault that ends the run.
	stop context.CancelCauseFunc
}

func (r *run) all(ctx context.Context, in *wire.Scanner, workers int) error {
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	// Bad input doesn't spoil the records before it, so held ones are still applied.
	inputErr := r.stream(ctx, in, workers)
	r.applyHeld(ctx, inputErr == nil && r.ledger.lost() == nil)
	finishErr := r.target.Finish(r.abort)
	first := cmp.Or(context.Cause(ctx), inputErr, finishErr)
	if finishErr != nil && !errors.Is(first, finishErr) && r.abort.Err() == nil {
		r.ledger.log.Error(finishErr.Error())
	}
	return first
}

// stream hands the input to the workers, and returns what is wrong with it.
func (r *run) stream(ctx context.Context, in *wire.Scanner, workers int) error {
	batches := batcher.Start(in, r.limits)
	defer batches.Stop()
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, workers)
	var incomplete error
	for {
		// Waiting for a worker first lets unbatched input gather meanwhile.
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
		}
		batch, err := batches.Next(ctx)
		if errors.Is(err, io.EOF) {
			return incomplete
		} else if err != nil {
			return cmp.Or(incomplete, err)
		}
		if batch.Incomplete != nil && incomplete == nil {
			incomplete = batch.Incomplete
		}
		records := r.applyDefinitions(r.admit(batch, in.Framing()), &running)
		running.Go(func() {
			r.apply(Batch{Records: records})
			<-slots
		})
	}
}

// applyDefinitions applies the records that later ones need, while nothing
// else runs, and returns the others.
func (r *run) applyDefinitions(records []wire.Record, running *sync.WaitGroup) []wire.Record {
	return slices.DeleteFunc(records, func(rec wire.Record) bool {
		if rec.Kind.Defines() {
			running.Wait()
			r.apply(Batch{Records: []wire.Record{rec}})
		}
		return rec.Kind.Defines()
	})
}

// admit returns the records of a batch that are for the target, and settles the rest.
func (r *run) admit(batch *batcher.Batch, framing wire.Framing) []wire.Record {
	records := make([]wire.Record, 0, batch.Count)
	for line, entry := range batch.Entries() {
		if framing == wire.Paths {
			records = append(records, wire.BarePath(entry, line))
			continue
		}
		rec, err := wire.Parse(entry, line)
		if err == nil && rec.Kind == wire.KindError && batch.Incomplete != nil {
			continue
		}
		outcome, ok := Fail(err), false
		if err == nil {
			outcome, ok = r.gate.admit(rec)
		}
		if ok {
			records = append(records, rec)
		} else if err := r.ledger.settle(rec, outcome); err != nil {
			r.stop(err)
			break
		}
	}
	return records
}

// apply reports whether it has held any record at a higher rank than the batch's.
func (r *run) apply(batch Batch) (raised bool) {
	if len(batch.Records) == 0 {
		return false
	}
	outcomes, err := r.target.Apply(r.abort, batch)
	if err != nil {
		r.stop(err)
	}
	r.settle(batch.Records, outcomes)
	return slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.rank > batch.Rank })
}

func (r *run) settle(records []wire.Record, outcomes []Outcome) {
	for i, outcome := range outcomes {
		var err error
		if outcome.state == held {
			err = r.held.put(records[i], outcome)
		} else {
			err = r.ledger.settle(records[i], outcome)
		}
		if err != nil {
			r.stop(err)
		}
	}
}

// applyHeld gives the held records back to the target, in rounds.
func (r *run) applyHeld(ctx context.Context, whole bool) {
	for stuck := false; r.held.Len() > 0; {
		round, raised := r.held, false
		r.held = newShelf()
		for batch, err := range round.batches() {
			switch {
			case err != nil:
				r.stop(err)
			case stuck || ctx.Err() != nil:
				r.settle(batch.records, batch.reasons)
			default:
				raised = r.apply(Batch{Records: batch.records, Late: true, Rank: batch.rank, Whole: whole}) || raised
			}
		}
		stuck = r.held.Len() == round.Len() && !raised
		round.Close()
	}
}
