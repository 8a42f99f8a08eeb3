package batcher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"syncpipe/internal/wire"
)

// A Stage is the batch command: it sends the batches of its input on, at a pace.
type Stage struct {
	Limits Limits
	Rate   float64 // records a second; 0 for no limit
	Log    *slog.Logger
	// Told, if not "", is the mark for the first error record, whose cause this stage sees told.
	Told string

	// What it has sent.
	Records, Batches int64
	// Passed is the first error record that it has sent.
	Passed *wire.Incomplete
	// Rounds counts the round records that it has sent.
	Rounds int64
}

// Pipe writes each batch to out, with an empty entry after it.
func (s *Stage) Pipe(ctx context.Context, in *wire.Scanner, out *wire.Writer) error {
	return s.each(ctx, in, func(_ context.Context, batch *Batch) error {
		data := batch.Data
		if batch.Incomplete != nil && s.Passed == nil && s.Told != "" {
			data = wire.MarkTold(data, s.Told)
		}
		_, err := out.Write(append(data, byte(batch.framing)))
		if err == nil && batch.End != nil {
			err = out.Flush()
		}
		return err
	})
}

// Exec runs a command on each batch, jobs at a time. As with xargs, a failure
// doesn't stop the rest. When ctx ends it starts no more, and when abort ends
// it kills those that run.
func (s *Stage) Exec(ctx, abort context.Context, in *wire.Scanner, command *Command, jobs int) error {
	group, ctx := errgroup.WithContext(ctx)
	slots := make(chan struct{}, jobs)
	var failed atomic.Int64
	err := s.each(ctx, in, func(ctx context.Context, batch *Batch) error {
		if batch.Count == 0 {
			return nil // the end of a round is not worth a process
		}
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		number := s.Batches + 1
		kept := *batch
		kept.Data = bytes.Clone(batch.Data)
		told := batch.Incomplete != nil && s.Passed == nil
		group.Go(func() error {
			failure, err := command.Run(abort, &kept, told)
			if failure != nil {
				failed.Add(1)
				s.Log.Error(fmt.Sprintf("batch %d, from %s: %s: %v", number, batch.framing.Place(batch.firstLine), command.Args[0], failure))
			}
			if err == nil {
				<-slots
			}
			return err
		})
		return nil
	})
	if err = cmp.Or(group.Wait(), err); err == nil && failed.Load() > 0 {
		err = fmt.Errorf("%s failed on %d of %d batches", command.Args[0], failed.Load(), s.Batches)
	}
	return err
}

// each calls send for every batch, whose Data is valid only during the call.
func (s *Stage) each(ctx context.Context, in *wire.Scanner, send func(context.Context, *Batch) error) error {
	limits, pace := s.Limits, rate.NewLimiter(rate.Inf, 0)
	if s.Rate > 0 {
		// A batch larger than a second's worth would arrive as a burst.
		limits.Records = int(min(float64(limits.Records), max(s.Rate, 1)))
		pace = rate.NewLimiter(rate.Limit(s.Rate), limits.Records)
	}
	batches := Start(in, limits)
	defer batches.Stop()
	ctx, stop := batches.WindDown(ctx)
	defer stop(nil)
	for {
		batch, err := batches.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := pace.WaitN(ctx, batch.Count); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if err := send(ctx, batch); err != nil {
			return err
		}
		batches.recycle(batch)
		if batch.End != nil {
			s.Rounds++
		}
		if batch.Count == 0 {
			continue
		}
		s.Records += int64(batch.Count)
		s.Batches++
		s.Passed = cmp.Or(s.Passed, batch.Incomplete)
		if s.Log.Enabled(ctx, slog.LevelDebug) {
			s.Log.Debug(fmt.Sprintf("batch %d: %d records", s.Batches, batch.Count))
		}
	}
}
