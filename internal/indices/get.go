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
	dst = Quote(append(Quote(append(dst, `"_index":`...), ref.Index), `,"_id":`...), ref.ID)
	if ref.Type != "" && d.Typed() {
		dst = Quote(append(dst, `,"_type":`...), ref.Type)
	}
	if ref.Routing != "" {
		dst = Quote(append(Quote(append(dst, ','), d.RoutingKey()), ':'), ref.Routing)
	}
	return dst
}

// NoSource is the value of "_source" that asks for none; see also Index.WholeSource.
const NoSource = "false"

// withVectors adds a parameter that esapi lacks. An entry of _mget can't carry it.
type withVectors struct{ esapi.Request }

func (r withVectors) Do(ctx context.Context, next esapi.Transport) (*esapi.Response, error) {
	return r.Request.Do(ctx, vectorsTransport{next})
}

type vectorsTransport struct{ next esapi.Transport }

func (t vectorsTransport) Perform(request *http.Request) (*http.Response, error) {
	request.URL.RawQuery = "_source_exclude_vectors=false"
	return t.next.Perform(request)
}

// Get reads documents as they are now, refreshed or not, and calls each for
// those that exist. A routing only picks a shard: the hit's own may be another.
// source is NoSource, an Index's WholeSource, or "".
func (c *Cluster) Get(ctx context.Context, refs []Ref, source string, each func(i int, hit *Hit) error) error {
	if len(refs) == 0 {
		return nil
	}
	request := []byte(`{"docs":[`)
	for _, ref := range refs {
		if request = c.AppendRef(append(request, '{'), ref); source == NoSource {
			// Without the source, the routing comes only when it is asked for.
			request = append(request, `,"_source":false,"stored_fields":["_routing"]`...)
		}
		request = append(request, "},"...)
	}
	request = append(request[:len(request)-1], "]}"...)
	body, err := c.Ask(ctx, func() esapi.Request {
		get := esapi.MgetRequest{Body: bytes.NewReader(request)}
		if source != "" && source != NoSource {
			return withVectors{get}
		}
		return get
	})
	if Status(err) == http.StatusRequestEntityTooLarge && len(refs) > 1 {
		return c.getInHalves(ctx, refs, source, each)
	} else if err != nil {
		return err
	}
	defer body.Close()
	i := -1
	err = c.eachIn(body, []string{"docs"}, func(hit *Hit) error {
		switch i++; {
		case i >= len(refs) || hit.ID != refs[i].ID:
			return c.Malformed(fmt.Errorf("document %q was not asked for", hit.ID))
		case hit.Error != nil && strings.Contains(hit.Error.Type, "routing_missing"):
			return nil // such an index has no document without a routing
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
	if err == nil && i+1 != len(refs) {
		return c.Malformed(errors.New("it lacks documents that were asked for"))
	}
	return err
}

// getInHalves is for a request past the server's http.max_content_length.
func (c *Cluster) getInHalves(ctx context.Context, refs []Ref, source string, each func(i int, hit *Hit) error) error {
	half := len(refs) / 2
	if err := c.Get(ctx, refs[:half], source, each); err != nil {
		return err
	}
	return c.Get(ctx, refs[half:], source, func(i int, hit *Hit) error { return each(half+i, hit) })
}
