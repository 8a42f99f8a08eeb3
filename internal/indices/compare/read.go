package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/indices"
)

const (
	// Pages are as large as reads fastest, but share pagesMemory.
	pageDocs    = 5000
	pageBytes   = 3 << 20
	pagesMemory = 24 << 20
	// runningSlices bounds the scrolls that are open on a side, unless --slices is given.
	runningSlices = 16
)

// scrolls plans the reading of a side, and says how many run at once and how long a page is.
func (j *job) scrolls(place int, source string) (all []*scroll, running, size int) {
	s := j.sides[place]
	count, filter := j.sliceCount(s), j.filter(s)
	running = min(count, cmp.Or(int(j.Slices), runningSlices))
	if int(j.ScrollSize) > s.window() {
		j.cautions.once("%s allows only %d documents in a page (index.max_result_window), and is read in such pages", s, s.window())
	}
	bytes := min(max(pagesMemory/(2*running*j.sharers), pageBytes/8), pageBytes)
	size = min(cmp.Or(int(j.ScrollSize), max(min(bytes/max(s.docBytes, 1), pageDocs), 1)), s.window())
	for i := range count {
		slice := ""
		if count > 1 {
			slice = fmt.Sprintf(`,"slice":{"id":%d,"max":%d}`, i, count)
		}
		all = append(all, &scroll{
			side: s, place: place, keepAlive: time.Duration(j.ScrollTime), limits: &j.limits,
			request: searchBody(filter, cmp.Or(source, s.index.WholeSource), size, slice),
		})
	}
	return all, running, size
}

// A pageWorker takes a page's hits one by one, and then finishes the page.
type pageWorker struct {
	hit    func(place int, hit *indices.Hit) error
	finish func(ctx context.Context, place int) error
}

// read scrolls through the sides at once, and fails unless every hit came. places
// starts with the source. source is the value of "_source", or "" for all of it.
func (j *job) read(ctx context.Context, places []int, source string, newWorker func() pageWorker) error {
	group, ctx := errgroup.WithContext(ctx)
	var every []*scroll
	var scrolling sync.WaitGroup
	var pages chan page
	for _, place := range places {
		all, running, size := j.scrolls(place, source)
		if every = append(every, all...); pages == nil {
			pages = make(chan page, len(places)*int(j.Buffer)/size)
		}
		todo := make(chan *scroll, len(all))
		for _, s := range all {
			todo <- s
		}
		close(todo)
		scrolling.Add(running)
		for range running {
			group.Go(func() error {
				defer scrolling.Done()
				return j.runScrolls(ctx, todo, pages)
			})
		}
	}
	for range j.Jobs {
		group.Go(func() error { return j.work(ctx, pages, source, newWorker()) })
	}
	scrolling.Wait()
	close(pages)
	err := group.Wait()
	for p := range pages {
		p.Close()
	}
	for _, s := range every {
		err = cmp.Or(err, s.checkCount())
	}
	j.sourceEmpty.Store(!slices.ContainsFunc(every, func(s *scroll) bool { return s.place == places[0] && s.announced > 0 }))
	return err
}

func (j *job) runScrolls(ctx context.Context, todo <-chan *scroll, pages chan<- page) error {
	for s := range todo {
		err := s.run(ctx, pages, func(total int64) {
			if s.place == source {
				j.sink.Expect(total)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) work(ctx context.Context, pages <-chan page, wanted string, w pageWorker) error {
	for p := range pages {
		hits := int64(0)
		err := p.of.EachHit(p.Body, func(hit *indices.Hit) error {
			if hits++; hit.ID == "" || hit.Source == nil && wanted != indices.NoSource {
				return fmt.Errorf("%s: document %q came without its _id or _source", p.of.side, hit.ID)
			}
			return w.hit(p.of.place, hit)
		})
		p.Close()
		if p.of.read.Add(hits); p.of.place == source {
			j.sink.Scanned(hits)
		}
		if err = cmp.Or(err, context.Cause(ctx)); err == nil && w.finish != nil {
			err = w.finish(ctx, p.of.place)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
