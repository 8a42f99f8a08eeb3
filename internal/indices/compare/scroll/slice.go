package scroll

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
)

// cleanupTime bounds the wait for what must be done even after an interrupt.
const cleanupTime = 10 * time.Second

// A slice is one scroll, which reads a share of an index.
type slice struct {
	input  Input
	limits *Limits

	opened   bool
	scrollID string
	ended    bool            // the server has sent an empty page
	fetched  []*indices.Body // pages that no worker has taken yet
	// announced is the total on the first page. Later pages lower theirs when a shard is lost.
	announced int64
	received  atomic.Int64 // hits, as the workers count them
}

// A page is hits for a worker, who must close the body.
type page struct {
	body  *indices.Body
	slice *slice
}

func newSlice(input Input, number int, limits *Limits) *slice {
	input.Search.Slice = number
	return &slice{input: input, limits: limits}
}

func (s *slice) open(ctx context.Context) error {
	body, keepAlive, err := s.limits.openScroll(ctx, s.input.Cluster, s.input.Search)
	if err != nil {
		return err
	}
	s.opened = true
	s.input.Search.KeepAlive = keepAlive
	first, err := s.keep(body)
	s.announced = first.Total
	return err
}

// sendPages hands every page to the workers. They may stall for long, as when our
// output goes to a pager, and only a request for the next page keeps a scroll
// alive. So a page is then fetched now and again, and those that wait go to disk.
func (s *slice) sendPages(ctx context.Context, pages chan<- page) error {
	renewEvery := s.input.Search.KeepAlive / 4
	renew := time.NewTimer(renewEvery)
	defer renew.Stop()
	for len(s.fetched) > 0 {
		select {
		case pages <- page{s.fetched[0], s}:
			s.fetched = s.fetched[1:]
			if len(s.fetched) > 0 {
				continue // the pages on disk go before another is fetched
			}
		case <-renew.C:
			newest := s.fetched[len(s.fetched)-1]
			if err := newest.MoveToDisk(); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if s.ended {
			continue
		}
		renew.Reset(renewEvery)
		if err := s.fetchNext(ctx); err != nil {
			return fmt.Errorf("the scroll broke: %w", err)
		}
	}
	return nil
}

// fetchNext sends its request only once: a repeated one would skip a page.
func (s *slice) fetchNext(ctx context.Context) error {
	request := fmt.Appendf(nil, `{"scroll":"%dms","scroll_id":%s}`, s.input.Search.KeepAlive.Milliseconds(), indices.Quote(nil, s.scrollID))
	body, err := s.input.Cluster.DoOnce(ctx, func() esapi.Request { return esapi.ScrollRequest{Body: bytes.NewReader(request)} })
	if err != nil {
		return err
	}
	_, err = s.keep(body)
	return err
}

// keep checks an answer, and queues it if it has hits.
func (s *slice) keep(body *indices.Body) (indices.Page, error) {
	p, err := s.input.Cluster.ReadPage(body)
	if p.ScrollID != "" {
		s.scrollID = p.ScrollID
	}
	s.ended = p.Empty
	if err != nil || p.Empty {
		body.Close()
		return p, err
	}
	s.fetched = append(s.fetched, body)
	return p, nil
}

func (s *slice) close(ctx context.Context) {
	for _, body := range s.fetched {
		body.Close()
	}
	if s.scrollID != "" {
		s.clearScroll(ctx)
	}
	if s.opened {
		s.limits.scrollClosed()
	}
}

// clearScroll frees the server's context, even after an interrupt.
func (s *slice) clearScroll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	request := fmt.Appendf(nil, `{"scroll_id":[%s]}`, indices.Quote(nil, s.scrollID))
	body, err := s.input.Cluster.Do(ctx, func() esapi.Request { return esapi.ClearScrollRequest{Body: bytes.NewReader(request)} })
	switch {
	case err == nil:
		body.Close()
	case indices.Status(err) != http.StatusNotFound:
		s.limits.Caveats.WarnOnce("a scroll could not be cleared, and may stay open for %s: %v", s.input.Search.KeepAlive, err)
	}
}

// checkCount is for when every page has been read.
func (s *slice) checkCount() error {
	if received := s.received.Load(); received != s.announced {
		return fmt.Errorf("%s: the scroll gave %d documents of the %d that it announced", s.input, received, s.announced)
	}
	return nil
}
