// Package scroll reads documents through the scroll API, a shard at a time. A shard
// whose scroll breaks is read again, and the workers still get each document once.
package scroll

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/share"
	"syncpipe/internal/report"
)

// An Input is what to read of one side.
type Input struct {
	// Figures, if not nil, count the documents of a source.
	Figures *report.Unit

	Side    indices.Side
	Cluster *indices.Cluster
	// Searches are of concrete indices, and each as a rule of one shard. There must be at least one.
	Searches []indices.Search
	// AtOnce bounds how many of them have a scroll open.
	AtOnce int
	// Share has the ids that are wanted. SlicedToShare says that the searches give no others.
	Share         share.Share
	SlicedToShare bool
}

// A Worker takes the hits of one page after another.
type Worker interface {
	// NeedsJSON is called before each page, and says whether its documents must have their syntax checked.
	NeedsJSON() bool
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
	pages := make(chan page, len(inputs)*r.Buffer/inputs[0].Searches[0].Size)
	var all []*reading
	var fetching sync.WaitGroup
	for _, input := range inputs {
		queue := make(chan *reading, len(input.Searches))
		for _, search := range input.Searches {
			one := &reading{input: &input, search: search, limits: r.Limits, sink: r.Sink}
			all = append(all, one)
			queue <- one
		}
		close(queue)
		fetching.Add(input.AtOnce)
		for range input.AtOnce {
			group.Go(func() error {
				defer fetching.Done()
				return fetch(ctx, queue, pages)
			})
		}
	}
	for range r.Workers {
		group.Go(func() error { return work(ctx, pages, r.NewWorker()) })
	}
	fetching.Wait()
	close(pages)
	err = group.Wait()
	for unread := range pages { // left by workers that have failed
		unread.body.Close()
	}
	for _, one := range all {
		one.delivered.close()
		if one.input.Side == indices.Source {
			sourceHits += one.delivered.count()
		}
	}
	return sourceHits, err
}

// fetch does one reading after another.
func fetch(ctx context.Context, queue <-chan *reading, pages chan<- page) error {
	for one := range queue {
		if err := one.run(ctx, pages); err != nil {
			return err
		}
	}
	return nil
}

func work(ctx context.Context, pages <-chan page, worker Worker) error {
	for p := range pages {
		hits, err := p.cursor.reading.deliver(p, worker)
		p.body.Close()
		if err != nil {
			return err
		}
		p.cursor.pageRead(hits)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := worker.EndOfPage(ctx); err != nil {
			return err
		}
	}
	return nil
}
