// Package bulk carries writes to a cluster in _bulk requests.
package bulk

import (
	"bytes"
	"context"
	"net/http"
	"sync/atomic"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
)

// A Sender is a Client, or in a dry run a Printer.
type Sender interface {
	// Send gives each item its Result. After an error, any of them may have been carried out.
	Send(ctx context.Context, items []Item) error
}

// A Client sends items to a cluster. It may be used from several goroutines.
type Client struct {
	cluster *indices.Cluster
	// maxBytes shrinks when the server finds a request too large.
	maxBytes atomic.Int64
}

// NewClient returns a Client whose requests have about maxBytes at most, or else one item.
func NewClient(cluster *indices.Cluster, maxBytes int64) *Client {
	c := &Client{cluster: cluster}
	c.maxBytes.Store(maxBytes)
	return c
}

// Send implements Sender.
func (c *Client) Send(ctx context.Context, items []Item) error {
	for len(items) > 0 {
		count, size := fit(items, c.maxBytes.Load())
		if err := c.sendRequest(ctx, items[:count], size); err != nil {
			return err
		}
		items = items[count:]
	}
	return nil
}

// fit returns how many items go into the next request, which is at least one, and about its size.
func fit(items []Item, maxBytes int64) (count int, size int64) {
	for i := range items {
		larger := size + items[i].size()
		if i > 0 && larger > maxBytes {
			return i, size
		}
		size = larger
	}
	return len(items), size
}

// pipeline turns an index's default pipeline off: the documents have been through the source's already.
func pipeline(dialect indices.Dialect) string {
	if dialect.SkipsPipeline() {
		return "_none"
	}
	return ""
}

func (c *Client) sendRequest(ctx context.Context, items []Item, size int64) error {
	body := make([]byte, 0, size)
	for i := range items {
		body = items[i].appendTo(body, c.cluster.Dialect)
	}
	answer, err := c.cluster.DoOnce(ctx, func() esapi.Request {
		return esapi.BulkRequest{Body: bytes.NewReader(body), Pipeline: pipeline(c.cluster.Dialect)}
	})
	if err == nil {
		defer answer.Close()
		return c.cluster.Malformed(readResults(answer.Open(), items))
	}

	status := indices.Status(err)
	mayBeOneItemsFault := status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge
	switch {
	case status == 0 || indices.Transient(err):
		return err
	case status == http.StatusForbidden: // a request is for one index, and the account may write others
		failAll(items, err)
		return nil
	case !mayBeOneItemsFault:
		return applier.Permanent(err)
	case len(items) == 1:
		failAll(items, err)
		return nil
	}
	// The request is halved until the item that is to blame stands alone.
	if status == http.StatusRequestEntityTooLarge {
		c.maxBytes.Store(min(c.maxBytes.Load(), size/2))
	}
	half := len(items) / 2
	if err := c.Send(ctx, items[:half]); err != nil {
		return err
	}
	return c.Send(ctx, items[half:])
}

func failAll(items []Item, refusal error) {
	for i := range items {
		items[i].Result = Result{Status: indices.Status(refusal), Err: refusal}
	}
}
