// Package scroll reads every document of an index through the scroll API.
package scroll

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
)

// An Input is one index to read.
type Input struct {
	Side    indices.Side
	Cluster *indices.Cluster
	// Search is run once for each of its Slices, of which there must be at least one.
	Search indices.Search
	// SlicesAtOnce bounds the scrolls that are open on the index.
	SlicesAtOnce int
}

func (in Input) String() string { return in.Cluster.Label + ": index " + in.Search.Index.Name }

// A Worker takes the hits of one page after another.
type Worker interface {
	// Hit takes a document, which is valid only during the call.
	Hit(side indices.Side, hit *indices.Hit) error
	// EndOfPage follows the last hit of each page.
	EndOfPage(ctx context.Context) error
}

// A Reader hands the pages of its inputs to workers.
type Reader struct {
	Limits *Limits
	// Sink is told how many documents the source has, and how many were read.
	Sink *finder.Sink
	// Workers is how many run at once. Each is made by NewWorker.
	Workers   int
	NewWorker func() Worker
	// Buffer is how many documents of each input may wait for a worker.
	Buffer int
}

// Read scrolls through all the inputs at once, and fails unless every hit has
// come. It returns the number of the source's.
func (r Reader) Read(ctx context.Context, inputs ...Input) (sourceHits int64, err error) {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan page, len(inputs)*r.Buffer/inputs[0].Search.Size)
	var all []*slice
	var fetching sync.WaitGroup
	for _, input := range inputs {
		queue := make(chan *slice, input.Search.Slices)
		for number := range input.Search.Slices {
			s := newSlice(input, number, r.Limits)
			all = append(all, s)
			queue <- s
		}
		close(queue)
		fetching.Add(input.SlicesAtOnce)
		for range input.SlicesAtOnce {
			group.Go(func() error {
				defer fetching.Done()
				return r.fetch(ctx, queue, pages)
			})
		}
	}
	for range r.Workers {
		group.Go(func() error { return r.work(ctx, pages, r.NewWorker()) })
	}
	fetching.Wait()
	close(pages)
	err = group.Wait()
	for unread := range pages { // left by workers that have failed
		unread.body.Close()
	}
	if err != nil {
		return 0, err
	}

	for _, s := range all {
		if err := s.checkCount(); err != nil {
			return 0, err
		}
		if s.input.Side == indices.Source {
			sourceHits += s.announced
		}
	}
	return sourceHits, nil
}

// fetch reads one slice after another.
func (r Reader) fetch(ctx context.Context, queue <-chan *slice, pages chan<- page) error {
	for s := range queue {
		if err := r.fetchSlice(ctx, s, pages); err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) fetchSlice(ctx context.Context, s *slice, pages chan<- page) error {
	defer s.close(ctx)
	if err := s.open(ctx); err != nil {
		return err
	}
	if s.input.Side == indices.Source {
		r.Sink.Expect(s.announced)
	}
	return s.sendPages(ctx, pages)
}

func (r Reader) work(ctx context.Context, pages <-chan page, worker Worker) error {
	for p := range pages {
		if err := r.readPage(p, worker); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := worker.EndOfPage(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) readPage(p page, worker Worker) error {
	defer p.body.Close()
	input := &p.slice.input
	var hits int64
	err := input.Cluster.EachHit(p.body, func(hit *indices.Hit) error {
		hits++
		lacksSource := hit.Source == nil && input.Search.Source != indices.NoSource
		if hit.ID == "" || lacksSource {
			return fmt.Errorf("%s: document %q came without its _id or _source", input, hit.ID)
		}
		return worker.Hit(input.Side, hit)
	})
	p.slice.received.Add(hits)
	if input.Side == indices.Source {
		r.Sink.Scanned(hits)
	}
	return err
}
