package indices

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json/jsontext"
)

// Quote appends a JSON string.
func Quote(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // what isn't UTF-8 becomes U+FFFD, as on the server
	return dst
}

// AppendRef appends the members that name a document in _bulk or _mget.
func (d Dialect) AppendRef(dst []byte, ref Ref) []byte {
	dst = Quote(append(dst, `"_index":`...), ref.Index)
	dst = Quote(append(dst, `,"_id":`...), ref.ID)
	if ref.Type != "" && d.Typed() {
		dst = Quote(append(dst, `,"_type":`...), ref.Type)
	}
	if ref.Routing != "" {
		dst = Quote(append(dst, ','), d.RoutingKey())
		dst = Quote(append(dst, ':'), ref.Routing)
	}
	return dst
}

// A SourceFilter is the value of "_source" in a request: it says how much of each document to send.
type SourceFilter string

const (
	// DefaultSource leaves it to the server. See also Index.WholeSource.
	DefaultSource SourceFilter = ""
	// NoSource asks only for ids and routings.
	NoSource SourceFilter = "false"
	// sourceWithVectors also asks for the vectors that Elasticsearch 9.2 leaves out by default.
	sourceWithVectors SourceFilter = `{"exclude_vectors":false}`
)

// withVectors adds a parameter that esapi lacks. An entry of _mget can't carry it.
type withVectors struct{ request esapi.Request }

func (r withVectors) Do(ctx context.Context, next esapi.Transport) (*esapi.Response, error) {
	return r.request.Do(ctx, vectorsTransport{next})
}

type vectorsTransport struct{ next esapi.Transport }

func (t vectorsTransport) Perform(request *http.Request) (*http.Response, error) {
	request.URL.RawQuery = "_source_exclude_vectors=false"
	return t.next.Perform(request)
}

// Get reads documents as they are now, refreshed or not. It calls each for those
// that exist, with the position in refs. A routing only picks a shard, so the
// document that is found there may have been written with another routing.
func (c *Cluster) Get(ctx context.Context, refs []Ref, source SourceFilter, each func(i int, hit *Hit) error) error {
	// A shard that is away fails only its own documents. The next try goes on behind those that each has had.
	done := 0
	return c.Outlast(ctx, func() error {
		first := done
		return c.getOnce(ctx, refs[first:], source, func(i int, hit *Hit) error {
			done = first + i + 1
			return each(first+i, hit)
		})
	})
}

func (c *Cluster) getOnce(ctx context.Context, refs []Ref, source SourceFilter, each func(i int, hit *Hit) error) error {
	if len(refs) == 0 {
		return nil
	}
	body, err := c.Do(ctx, c.mgetRequest(refs, source))
	if Status(err) == http.StatusRequestEntityTooLarge && len(refs) > 1 {
		return c.getInHalves(ctx, refs, source, each)
	}
	if err != nil {
		return err
	}
	defer body.Close()
	answered := 0
	err = c.eachIn(body, []string{"docs"}, 0, func(hit *Hit) error {
		i := answered
		answered++
		switch {
		case i >= len(refs) || hit.ID != refs[i].ID:
			return c.Malformed(fmt.Errorf("document %q was not asked for", hit.ID))
		case hit.Error != nil && refs[i].Routing == "" && saysRoutingIsRequired(hit.Error.Type, hit.Error.Reason):
			return nil // the index requires a routing, so it has no document without one
		case hit.Error != nil:
			return fmt.Errorf("%s: cannot get document %q of %s: %w", c.Label, hit.ID, refs[i].Index, hit.Error)
		case !hit.Found:
			return nil
		case hit.Source == nil && source != NoSource:
			return fmt.Errorf("%s: document %q of %s came without its _source", c.Label, hit.ID, refs[i].Index)
		}
		hit.Index = refs[i].Index
		return each(i, hit)
	})
	if err == nil && answered != len(refs) {
		return c.Malformed(errors.New("it lacks documents that were asked for"))
	}
	return err
}

// saysRoutingIsRequired knows each version's way to refuse an entry of _mget that has no routing.
func saysRoutingIsRequired(errorType, reason string) bool {
	switch errorType {
	case "illegal_argument_exception": // Elasticsearch 5
		return strings.HasPrefix(reason, "routing is required for ")
	case "null_pointer_exception": // Elasticsearch 7 fails to word its refusal of an entry that has no type
		return reason == "type must not be null"
	}
	return strings.Contains(errorType, "routing_missing")
}

func (c *Cluster) mgetRequest(refs []Ref, source SourceFilter) Request {
	body := []byte(`{"docs":[`)
	for i, ref := range refs {
		if i > 0 {
			body = append(body, ',')
		}
		body = c.Dialect.AppendRef(append(body, '{'), ref)
		if source == NoSource {
			// Without the source, the routing comes only when it is asked for.
			body = append(body, `,"_source":false,"stored_fields":["_routing"]`...)
		}
		body = append(body, '}')
	}
	body = append(body, "]}"...)
	return func() esapi.Request {
		request := esapi.MgetRequest{Body: bytes.NewReader(body)}
		if source == sourceWithVectors {
			return withVectors{request}
		}
		return request
	}
}

// getInHalves is for a request past the server's http.max_content_length.
func (c *Cluster) getInHalves(ctx context.Context, refs []Ref, source SourceFilter, each func(i int, hit *Hit) error) error {
	half := len(refs) / 2
	if err := c.getOnce(ctx, refs[:half], source, each); err != nil {
		return err
	}
	return c.getOnce(ctx, refs[half:], source, func(i int, hit *Hit) error { return each(half+i, hit) })
}
