package scroll

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/spill"
)

// maxFruitless is how many scrolls in a row may break without having given a new document.
const maxFruitless = 3

// A reading is one search, from its first hit to its last, however many scrolls that takes.
//
// A scroll can't be taken up again, and a new one may have another order: segments
// merge, and a replica may answer. So it starts over, and skips the ids that it has had.
type reading struct {
	input  *Input
	search indices.Search
	limits *Limits
	sink   *finder.Sink

	delivered delivered
}

func (r *reading) String() string { return r.input.Cluster.Label + ": " + r.search.String() }

// A page is hits for a worker, who must close the body.
type page struct {
	body   *indices.Body
	cursor *cursor
	// due is the number of hits that it has if the server fills each page but the last.
	due int
}

func (p page) eachHit(needsJSON bool, each func(*indices.Hit) error) error {
	// A query may add to each hit, and even put hits inside it.
	if needsJSON || p.cursor.reading.search.Query != "" {
		return p.cursor.cluster.EachHit(p.body, each)
	}
	return p.cursor.cluster.EachHitUnchecked(p.body, p.due, each)
}

// run returns once the workers have had every hit.
func (r *reading) run(ctx context.Context, pages chan<- page) error {
	var lastBreak error
	for fruitless := 0; ; {
		before := r.delivered.count()
		c := newCursor(r)
		err := r.scrollOnce(ctx, c, pages)
		if err == nil {
			r.delivered.close()
			return nil
		}
		fruitless++
		if r.delivered.count() > before {
			fruitless = 0
		}
		_, broke := errors.AsType[brokenError](err)
		mayStartOver := broke && fruitless < maxFruitless && ctx.Err() == nil && !errors.Is(err, indices.ErrGaveUp)
		if mayStartOver {
			lastBreak, err = err, r.prepareToStartOver(ctx)
		}
		c.close(ctx) // only now, since the cluster may have been away
		switch {
		case err == nil:
			r.limits.Caveats.WarnOnce("%s is read again, and documents that have come already are skipped: %v", r, lastBreak)
		case lastBreak == nil || (broke && !mayStartOver):
			return err
		default:
			return fmt.Errorf("%w; and reading again failed: %w", lastBreak, err)
		}
	}
}

// scrollOnce leaves the cursor open if it fails.
func (r *reading) scrollOnce(ctx context.Context, c *cursor, pages chan<- page) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	r.expect(c.announced)
	err := c.sendPages(ctx, pages)
	if _, broke := errors.AsType[brokenError](err); err != nil && !broke {
		return err
	}
	if err == nil {
		c.close(ctx)
	}
	received, interrupt := c.awaitWorkers(ctx)
	r.expect(received - c.announced)
	switch {
	case interrupt != nil:
		return interrupt
	case err == nil && received != c.announced:
		return brokenError{fmt.Errorf("%s: the scroll gave %d documents of the %d that it announced", r, received, c.announced)}
	}
	return err
}

// prepareToStartOver waits for the cluster. A scroll also breaks when its index is
// deleted, and another index of that name must not be taken for the rest of it.
func (r *reading) prepareToStartOver(ctx context.Context) error {
	index := r.search.Index
	found, err := r.input.Cluster.Resolve(ctx, index.Name)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(found, func(now *indices.Index) bool { return indices.SameIndex(now, index) }) {
		return fmt.Errorf("%s: during the run, %s was deleted or made anew", r.input.Cluster.Label, index.Name)
	}
	pause(ctx)
	return r.delivered.startSkipping()
}

// deliver gives a worker those hits of a page that are wanted and new. It returns how many the page has.
func (r *reading) deliver(p page, worker Worker) (hits int64, err error) {
	keys := make([]byte, 0, min(int64(p.due)*spill.HashSize, p.body.Size))
	err = p.eachHit(worker.NeedsJSON(), func(hit *indices.Hit) error {
		hits++
		wanted, err := r.wants(hit)
		if err != nil || !wanted {
			return err
		}
		key := keyOf(hit, p.cursor.severalShards)
		if had, err := r.delivered.has(key); err != nil || had {
			return err
		}
		keys = key.Append(keys)
		return worker.Hit(r.input.Side, hit)
	})
	r.delivered.add(keys)
	if r.input.Side == indices.Source {
		fresh := int64(len(keys) / spill.HashSize)
		r.sink.Scanned(fresh)
		if r.input.Figures != nil {
			r.input.Figures.Scanned(fresh)
		}
		r.sink.Expect(fresh - hits)
	}
	return hits, err
}

func (r *reading) wants(hit *indices.Hit) (bool, error) {
	lacksSource := hit.Source == nil && r.search.Source != indices.NoSource
	if hit.ID == "" || lacksSource {
		return false, fmt.Errorf("%s: document %q came without its _id or _source", r, hit.ID)
	}
	inShare := r.input.Share.Has(hit.ID)
	if !inShare && r.input.SlicedToShare {
		return false, fmt.Errorf("%s: the server has sent document %q, which is another part's, so parts of this index would miss documents; compare it without --part", r, hit.ID)
	}
	return inShare, nil
}

func (r *reading) expect(hits int64) {
	if r.input.Side == indices.Source {
		r.sink.Expect(hits)
	}
}
