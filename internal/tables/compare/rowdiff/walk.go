package rowdiff

import (
	"context"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables"
)

// A walker cuts a table into blocks, and hands each to the bisector.
type walker struct {
	readers    readers
	sortsAlike bool
	pace       *pace
	jobs       int
	throttle   func(context.Context) error
	bisector   *bisector
	// servesPieces is each side's answer, or nil before they are asked.
	servesPieces *[2]bool
}

// walk follows the source's keys, and has workers compare the blocks meanwhile.
func (w *walker) walk(ctx context.Context, whole block) error {
	if err := w.throttle(ctx); err != nil {
		return err
	}
	if same, err := w.bisector.probe(ctx, whole); err != nil || same {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(w.jobs + 1) // one of them cuts the blocks
	workers.Go(func() error {
		return w.cutAll(ctx, whole, func(b block) {
			workers.Go(func() error { return w.compare(ctx, b) })
		})
	})
	return workers.Wait()
}

// cutAll calls start for one block after another. While the keys are dense it computes the bounds, and else it asks the source.
func (w *walker) cutAll(ctx context.Context, remaining block, start func(block)) error {
	dense := false
	for {
		if err := w.throttle(ctx); err != nil {
			return err
		}
		remaining.limit = w.pace.blockSize()
		if dense && !w.pace.lastBlockWasSparse() {
			if head, rest, ok := remaining.cutByArithmetic(); ok {
				start(head)
				remaining = rest
				continue
			}
		}
		head, rest, more, err := w.cutSource(ctx, remaining)
		if err != nil {
			return err
		}
		start(head)
		if !more {
			return nil
		}
		remaining, dense = rest, head.isDense()
	}
}

// cutSource splits off the next block. Where few rows differ, the pass over the source's keys that
// finds its end also cuts it into pieces, and its size then holds only on average.
func (w *walker) cutSource(ctx context.Context, b block) (head, rest block, more bool, err error) {
	pieces := w.pace.pieces(b.limit)
	if pieces == 0 || !w.sortsAlike {
		return w.cutByRows(ctx, b, source)
	}
	if served, err := w.bothServePieces(ctx); err != nil {
		return b, block{}, false, err
	} else if !served {
		return w.cutByRows(ctx, b, source)
	}
	count := pieces * samplesPerPiece
	samples, err := w.readers[source].SampleBounds(ctx, b.spans[source], b.limit/count, count)
	if err != nil {
		return b, block{}, false, err
	}
	head, more = b, len(samples) == count
	if more {
		head, rest = b.cut(samples[count-1])
	}
	var bounds []tables.Key
	for i := samplesPerPiece - 1; i < len(samples)-1; i += samplesPerPiece {
		bounds = append(bounds, samples[i])
	}
	return head.inPieces(bounds), rest, more, nil
}

// bothServePieces asks the sides once, and no sooner than needed, so that a small table costs no round trip.
func (w *walker) bothServePieces(ctx context.Context) (bool, error) {
	if w.servesPieces == nil {
		var answers [2]bool
		err := w.readers.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) (err error) {
			answers[side], err = reader.ServesPieces(ctx)
			return err
		})
		if err != nil {
			return false, err
		}
		w.servesPieces = &answers
	}
	return w.servesPieces[source] && w.servesPieces[target], nil
}

// cutByRows splits a block after as many of the leader's rows as it may hold.
// If the leader has no more than that, head is the whole block.
func (w *walker) cutByRows(ctx context.Context, b block, leader int) (head, rest block, more bool, err error) {
	bound, err := w.readers[leader].Bound(ctx, b.spans[leader], b.limit)
	if err != nil || bound == "" {
		return b, block{}, false, err
	}
	head, rest = b.cut(bound)
	if !w.sortsAlike {
		follower := otherSide(leader)
		head.spans[follower], rest.spans[follower], err = cutNear(ctx, w.readers[follower], b.spans[follower], bound)
	}
	return head, rest, true, err
}

// cutNear splits a span near a bound from the other side, which sorts differently.
// It cuts at one of the span's own keys, so that the parts neither overlap nor leave a gap.
func cutNear(ctx context.Context, reader tables.Reader, span tables.Span, foreignBound tables.Key) (head, rest tables.Span, err error) {
	bound, err := reader.BoundNear(ctx, span, foreignBound)
	if err != nil || bound == "" {
		return tables.Span{Empty: true}, span, err
	}
	head, rest = span.Cut(bound)
	return head, rest, nil
}

// compare bisects a block. That was cut to fit the source, so where the target has more rows, it is cut again.
func (w *walker) compare(ctx context.Context, b block) error {
	if b.pieces != nil {
		if done, err := w.tryPieces(ctx, b); err != nil || done {
			return err
		}
	}
	for b.possibleKeys() > uint64(b.limit) {
		head, rest, more, err := w.cutByRows(ctx, b, target)
		if err != nil {
			return err
		}
		if !more {
			break
		}
		if err := w.bisector.bisect(ctx, head); err != nil {
			return err
		}
		b = rest
		b.limit = max(b.limit, w.pace.blockSize())
		if err := w.throttle(ctx); err != nil {
			return err
		}
	}
	return w.bisector.bisect(ctx, b)
}

// tryPieces compares a block by its pieces, unless the target has far more rows there than were reckoned with.
func (w *walker) tryPieces(ctx context.Context, b block) (done bool, err error) {
	maxRows := 2 * b.limit
	if b.possibleKeys() > uint64(maxRows) {
		bound, err := w.readers[target].Bound(ctx, b.spans[target], maxRows)
		if err != nil || bound != "" {
			return false, err
		}
	}
	return w.bisector.byPieces(ctx, b)
}
