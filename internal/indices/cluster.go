package indices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"

	"syncpipe/internal/cli"
)

// A Cluster is the connections to the nodes of one cluster.
type Cluster struct {
	// Label names it in messages, as "target new:9200".
	Label string
	UUID  string
	Dialect
	client     *elastictransport.Client
	nodes      int
	timeout    time.Duration
	hasAccount bool
	onBusy     func(error) // nil unless a busy server is waited for
}

// A Request makes a request anew for each try, since a try uses up its body.
type Request func() esapi.Request

// Connect asks each address who it is, and keeps those that answer.
func Connect(ctx context.Context, env *cli.Env, e Endpoint) (*Cluster, error) {
	header, err := e.header(ctx, env)
	if err != nil {
		return nil, err
	}
	transport, err := e.transport()
	if err != nil {
		return nil, err
	}
	// The transport's own retry would repeat a scroll request, and so skip a page.
	options := []elastictransport.Option{
		elastictransport.WithDisableRetry(), elastictransport.WithTransport(transport),
		elastictransport.WithHeader(header), elastictransport.WithUserAgent("syncpipe"),
	}
	if e.Compress {
		options = append(options, elastictransport.WithCompression(1))
	}
	open := func(addresses ...*url.URL) (c *Cluster, err error) {
		c = &Cluster{Label: e.Role + " " + addresses[0].Host, nodes: len(addresses), timeout: time.Duration(e.Timeout)}
		c.client, err = elastictransport.NewClient(append(slices.Clip(options), elastictransport.WithURLs(addresses...))...)
		return c, err
	}

	nodes, failures := make([]*Cluster, len(e.Addresses)), make([]error, len(e.Addresses))
	var asking sync.WaitGroup
	for i, address := range e.Addresses {
		asking.Go(func() {
			if nodes[i], failures[i] = open(address); failures[i] == nil {
				failures[i] = explainHandshake(address.Scheme, nodes[i].identify(ctx))
			}
		})
	}
	asking.Wait()
	first := slices.Index(failures, nil)
	if first < 0 {
		return nil, fmt.Errorf("cannot connect to the %w", failures[0])
	}
	var alive []*url.URL
	for i, node := range nodes {
		switch {
		case failures[i] != nil:
			env.Log.Warn("going on without the " + failures[i].Error())
		case node.UUID != nodes[first].UUID:
			return nil, fmt.Errorf("%s and %s belong to different clusters", nodes[first].Label, node.Label)
		default:
			alive = append(alive, e.Addresses[i])
		}
	}
	c, err := open(alive...)
	c.UUID, c.Dialect = nodes[first].UUID, nodes[first].Dialect
	c.hasAccount = len(header) > 0 || e.SSLCert != "" || e.SSLKey != ""
	return c, err
}

// Timeout is how long a request may take, and a busy server be waited for.
func (c *Cluster) Timeout() time.Duration { return c.timeout }

func (c *Cluster) identify(ctx context.Context) error {
	var info struct {
		UUID    string `json:"cluster_uuid"`
		Version struct {
			Number       string `json:"number"`
			Distribution string `json:"distribution"`
		} `json:"version"`
	}
	c.timeout = min(c.timeout, 2*dialTimeout)
	body, err := c.retry(ctx, func() esapi.Request { return esapi.InfoRequest{} }, 3, Transient)
	if err != nil {
		return err
	}
	defer body.Close()
	if json.UnmarshalRead(body.Open(), &info) != nil || info.Version.Number == "" {
		return fmt.Errorf("%s: what answers is not Elasticsearch or OpenSearch; the name of an index takes no slash after it", c.Label)
	}
	c.UUID = info.UUID
	if c.Dialect, err = ParseDialect(cmp.Or(info.Version.Distribution, "elasticsearch") + " " + info.Version.Number); err != nil {
		return fmt.Errorf("%s: %w", c.Label, err)
	}
	return nil
}

// WaitWhileBusy has a request that the server turns away repeated for up to
// --timeout, since a scan can't resume. warn is called the first time.
func (c *Cluster) WaitWhileBusy(warn func(string)) {
	var once sync.Once
	c.onBusy = func(err error) {
		once.Do(func() { warn(fmt.Sprintf("%s is busy; waiting for up to --timeout each time: %v", c.Label, err)) })
	}
}

// Send makes a request that must not reach a server twice. It turns to another
// node only if one can't be reached. The answer is read whole, and must be closed.
func (c *Cluster) Send(ctx context.Context, request Request) (*Body, error) {
	return c.retry(ctx, request, uint(c.nodes)+4, unsent)
}

// Ask is Send for a request that may be repeated, as it is after a transient fault.
func (c *Cluster) Ask(ctx context.Context, request Request) (*Body, error) {
	return c.retry(ctx, request, uint(c.nodes)+4, Transient)
}

// Decode asks, and reads the answer as a T.
func Decode[T any](ctx context.Context, c *Cluster, request Request) (T, error) {
	var answer T
	body, err := c.Ask(ctx, request)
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

func (c *Cluster) retry(ctx context.Context, request Request, tries uint, worthIt func(error) bool) (*Body, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 3, RandomizationFactor: 0.3, MaxInterval: 5 * time.Second}
	start := time.Now()
	body, err := backoff.Retry(ctx, func() (*Body, error) {
		body, err := c.try(ctx, request())
		if c.onBusy != nil && busy(err) {
			if c.onBusy(err); time.Since(start) >= c.timeout {
				err = backoff.Permanent(err)
			}
			return nil, err
		}
		// Waiting out a silent server again pays only if there is another.
		if tries--; err != nil && (tries == 0 || !worthIt(err) || errors.Is(err, errTimeout) && c.nodes == 1) {
			return nil, backoff.Permanent(err)
		}
		return body, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = permanent.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Label, err)
	}
	return body, nil
}

func (c *Cluster) try(ctx context.Context, request esapi.Request) (*Body, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errTimeout)
	defer cancel()
	response, err := request.Do(ctx, c.client)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status says enough
		return nil, newRefusal(response.StatusCode, text)
	}
	body, err := readBody(response.Body)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return body, nil
}
