// Package indices is a client for every supported version of Elasticsearch, OpenSearch included.
package indices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"
)

// A Cluster is the connections to the nodes of one cluster.
type Cluster struct {
	// Label names it in messages, as "target new:9200".
	Label   string
	UUID    string
	Dialect Dialect

	client     *elastictransport.Client
	nodes      int
	timeout    time.Duration
	hasAccount bool
	onBusy     func(error) // nil unless a busy server is waited for
	patience   *patience   // nil unless a cluster that is away is waited for
}

// A Request makes a request anew for each try, since a try uses up its body.
type Request func() esapi.Request

// Timeout is how long a request may take, and a busy server be waited for.
func (c *Cluster) Timeout() time.Duration { return c.timeout }

// WaitWhileBusy has a request that the server turns away repeated for up to
// --timeout. warn is called the first time.
func (c *Cluster) WaitWhileBusy(warn func(string)) {
	var once sync.Once
	c.onBusy = func(err error) {
		once.Do(func() { warn(fmt.Sprintf("%s is busy; waiting for up to --timeout each time: %v", c.Label, err)) })
	}
}

// Do makes a request that may safely be repeated, as it is after a transient
// fault. The answer is read whole, and must be closed.
func (c *Cluster) Do(ctx context.Context, request Request) (*Body, error) {
	body, err := c.retry(ctx, request, c.nodes+extraTries, worthRepeating)
	if !c.mayBeStarting(err) {
		return body, err
	}
	if err := c.awaitStart(ctx); err != nil {
		return nil, err
	}
	return c.retry(ctx, request, c.nodes+extraTries, worthRepeating)
}

// DoBriefly is Do for a request that isn't worth waiting for a cluster that is away.
func (c *Cluster) DoBriefly(ctx context.Context, request Request) (*Body, error) {
	impatient := *c
	impatient.patience = nil
	return impatient.retry(ctx, request, c.nodes+briefExtraTries, worthRepeating)
}

// DoOnce is Do for a request that must not be carried out twice. It tries again
// only where no server can have acted on it, as when a node can't be reached.
func (c *Cluster) DoOnce(ctx context.Context, request Request) (*Body, error) {
	return c.retry(ctx, request, c.nodes+extraTries, neverAccepted)
}

// These come on top of one try for each node.
const (
	extraTries      = 4
	briefExtraTries = 2
)

// Decode is Do that reads the answer as a T.
func Decode[T any](ctx context.Context, c *Cluster, request Request) (T, error) {
	var answer T
	body, err := c.Do(ctx, request)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	return answer, c.Malformed(json.UnmarshalRead(body.Open(), &answer))
}

// Malformed says whose answer could not be read.
func (c *Cluster) Malformed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: cannot read its answer: %w", c.Label, err)
}

var errTimeout = errors.New("no answer within --timeout")

// retry makes a request up to maxTries times. Tries don't count while the cluster
// is waited for: see WaitWhileBusy and WaitWhileAway.
func (c *Cluster) retry(ctx context.Context, request Request, maxTries int, mayRepeat func(error) bool) (*Body, error) {
	start, failures, w := time.Now(), 0, c.newWait()
	// beforeNextTry returns the error to end with, if there is to be none.
	beforeNextTry := func(err error) error {
		if c.onBusy != nil && serverBusy(err) {
			c.onBusy(err)
			if time.Since(start) >= c.timeout {
				return fmt.Errorf("%w; %w after %s (--timeout)", err, ErrGaveUp, c.timeout)
			}
			return w.briefly(ctx)
		}
		if mayRepeat(err) && w.covers(err) {
			return w.forOutage(ctx, err)
		}
		if Status(err) != 0 {
			w.end()
		}
		failures++
		// After a timeout, only another node is worth a second wait.
		onlyNodeIsSilent := errors.Is(err, errTimeout) && c.nodes == 1
		if failures >= maxTries || !mayRepeat(err) || onlyNodeIsSilent {
			return err
		}
		return w.briefly(ctx)
	}
	for {
		body, err := c.try(ctx, request())
		if err == nil {
			w.end()
			return body, nil
		}
		if err := beforeNextTry(err); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Label, err)
		}
	}
}

func (c *Cluster) try(ctx context.Context, request esapi.Request) (*Body, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errTimeout)
	defer cancel()
	response, err := request.Do(ctx, c.client)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(transportError{err}))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status says enough
		return nil, newRefusal(response.StatusCode, text)
	}
	body, err := readBody(response.Body, announcedLength(response.Header))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(transportError{err}))
	}
	return body, nil
}

// announcedLength is 0 if the answer comes in chunks, or compressed.
func announcedLength(header http.Header) int64 {
	length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	return length
}
