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

// A brokenError is the failure of a scroll that a new one may not have.
type brokenError struct{ cause error }

func (e brokenError) Error() string { return "the scroll broke: " + e.cause.Error() }
func (e brokenError) Unwrap() error { return e.cause }

// A cursor is one scroll.
type cursor struct {
	reading *reading
	cluster *indices.Cluster

	opened    bool
	scrollID  string
	keepAlive time.Duration
	ended     bool            // the server has sent an empty page
	fetched   []*indices.Body // pages that no worker has taken yet
	// announced is the total on the first page. Later pages lower theirs when a shard is lost.
	announced     int64
	severalShards bool

	received    atomic.Int64  // hits, as the workers count them
	withWorkers atomic.Int64  // pages that were sent and are not yet read
	progress    chan struct{} // has a value when a page has been read
}

func newCursor(r *reading) *cursor {
	return &cursor{reading: r, cluster: r.input.Cluster, progress: make(chan struct{}, 1)}
}

func (c *cursor) open(ctx context.Context) error {
	body, keepAlive, err := c.reading.limits.openScroll(ctx, c.cluster, c.reading.search)
	if err != nil {
		return err
	}
	c.opened, c.keepAlive = true, keepAlive
	first, err := c.keep(body)
	if err != nil {
		return brokenError{err}
	}
	c.severalShards = first.Shards() > 1
	if c.reading.search.Shard != nil && c.severalShards {
		return fmt.Errorf("%s: %d shards answered a search of one; a proxy may have dropped the parameter preference", c.reading, first.Shards())
	}
	c.announced = first.Total
	return nil
}

// sendPages hands every page to the workers. They may stall for long, as when our
// output goes to a pager, and only a request for the next page keeps a scroll
// alive. So a page is then fetched now and again, and those that wait go to disk.
func (c *cursor) sendPages(ctx context.Context, pages chan<- page) error {
	renewEvery := c.keepAlive / 4
	renew := time.NewTimer(renewEvery)
	defer renew.Stop()
	unsent := c.announced
	for len(c.fetched) > 0 {
		due := min(unsent, int64(c.reading.search.Size))
		select {
		case pages <- page{c.fetched[0], c, int(due)}:
			unsent -= due
			c.withWorkers.Add(1)
			c.fetched = c.fetched[1:]
			if len(c.fetched) > 0 {
				continue // the pages on disk go before another is fetched
			}
		case <-renew.C:
			newest := c.fetched[len(c.fetched)-1]
			if err := newest.MoveToDisk(); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if c.ended {
			continue
		}
		renew.Reset(renewEvery)
		if err := c.fetchNext(ctx); err != nil {
			return brokenError{err}
		}
	}
	return nil
}

// fetchNext sends its request only once: a repeated one would skip a page.
func (c *cursor) fetchNext(ctx context.Context) error {
	request := fmt.Appendf(nil, `{"scroll":"%dms","scroll_id":%s}`, c.keepAlive.Milliseconds(), indices.Quote(nil, c.scrollID))
	body, err := c.cluster.DoOnce(ctx, func() esapi.Request { return esapi.ScrollRequest{Body: bytes.NewReader(request)} })
	if err != nil {
		return err
	}
	_, err = c.keep(body)
	return err
}

// keep checks an answer, and queues it if it has hits.
func (c *cursor) keep(body *indices.Body) (indices.Page, error) {
	p, err := c.cluster.ReadPage(body)
	if p.ScrollID != "" {
		c.scrollID = p.ScrollID
	}
	c.ended = p.Empty
	if err != nil || p.Empty {
		body.Close()
		return p, err
	}
	c.fetched = append(c.fetched, body)
	return p, nil
}

// pageRead is a worker's report on a page of so many hits.
func (c *cursor) pageRead(hits int64) {
	c.received.Add(hits)
	c.withWorkers.Add(-1)
	select {
	case c.progress <- struct{}{}:
	default:
	}
}

// awaitWorkers returns the number of hits on the pages that were sent, once all are read.
func (c *cursor) awaitWorkers(ctx context.Context) (int64, error) {
	for c.withWorkers.Load() > 0 {
		select {
		case <-c.progress:
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
	return c.received.Load(), nil
}

// close may be called twice.
func (c *cursor) close(ctx context.Context) {
	for _, body := range c.fetched {
		body.Close()
	}
	if c.scrollID != "" {
		c.clearScroll(ctx)
	}
	if c.opened {
		c.reading.limits.scrollClosed()
	}
	c.fetched, c.scrollID, c.opened = nil, "", false
}

// clearScroll frees the server's context, even after an interrupt.
func (c *cursor) clearScroll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	request := fmt.Appendf(nil, `{"scroll_id":[%s]}`, indices.Quote(nil, c.scrollID))
	body, err := c.cluster.DoBriefly(ctx, func() esapi.Request { return esapi.ClearScrollRequest{Body: bytes.NewReader(request)} })
	switch {
	case err == nil:
		body.Close()
	case indices.Status(err) != http.StatusNotFound:
		c.reading.limits.Caveats.WarnOnce("a scroll could not be cleared, and may stay open for %s: %v", c.keepAlive, err)
	}
}
