package compare

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
)

// The sides, as places in an array.
const (
	source = 0
	target = 1
)

var roles = [...]string{source: "source", target: "target"}

// A side is one index of a pair.
type side struct {
	*indices.Cluster
	index *indices.Index
	// name led to the index, and may be an alias.
	name string
	// docBytes is the size of a hit, judged by a few. It is 0 if there are none.
	docBytes int
}

func (s *side) String() string { return s.Label + ": index " + s.index.Name }

// searchBody takes a query or "", the value of "_source" or "", and more members.
func searchBody(query, source string, size int, more string) string {
	body := `{"sort":["_doc"],"size":` + strconv.Itoa(size) + more
	if source != "" {
		body += `,"_source":` + source
	}
	if query != "" {
		body += `,"query":` + query
	}
	return body + "}"
}

func (s *side) search(body string, scroll time.Duration) indices.Request {
	return func() esapi.Request {
		request := esapi.SearchRequest{Index: indices.Path(s.index.Name), Body: strings.NewReader(body), Scroll: scroll}
		if s.RefusesPartial() {
			request.AllowPartialSearchResults = new(false)
		}
		return request
	}
}

// searchOnce calls each for the hits of a search that fits one page.
func (s *side) searchOnce(ctx context.Context, request string, each func(*indices.Hit) error) (bytes int64, err error) {
	body, err := s.Ask(ctx, s.search(request, 0))
	if indices.Status(err) == http.StatusServiceUnavailable {
		return 0, fmt.Errorf("%w; is the index red?", err)
	} else if err != nil {
		return 0, err
	}
	defer body.Close()
	if _, err := s.ReadPage(body); err != nil {
		return 0, err
	}
	return body.Size, s.EachHit(body, each)
}

// window is the most hits that a page may have.
func (s *side) window() int { return s.index.Number("index.max_result_window", 10000) }

// sample shows that the index is open and whole and the query sound, and sizes a document.
func (s *side) sample(ctx context.Context, query string) error {
	const large = 1 << 20 // ten of these would be too much to ask
	for _, size := range [...]int{1, min(10, s.window())} {
		hits := 0
		bytes, err := s.searchOnce(ctx, searchBody(query, s.index.WholeSource, size, ""), func(*indices.Hit) error {
			hits++
			return nil
		})
		if s.docBytes = 0; err != nil || hits == 0 {
			return err
		}
		if s.docBytes = int(bytes) / hits; s.docBytes >= large {
			break
		}
	}
	return nil
}

// checkSource refuses an index that can't give its documents back.
func (s *Scan) checkSource(x *side) error {
	switch x.index.Keeps() {
	case indices.Nothing:
		return fmt.Errorf("%s has _source disabled, so its documents can't be read", x)
	case indices.Partial:
		if !s.AllowPartialSource {
			return fmt.Errorf("%s keeps only some fields in _source (includes or excludes), so the rest can't be compared or copied; --allow-partial-source goes on without them", x)
		}
		s.omitted.add(partialSources, x.index.Name)
	case indices.Rebuilt:
		s.sink.Warn(fmt.Sprintf("%s has a synthetic _source: documents come back reordered and reworded, and may differ from what was sent", x))
	case indices.Whole:
	}
	return nil
}

// refresh is needed because both sides can look the same while writes are unseen.
func (s *Scan) refresh(ctx context.Context, x *side) error {
	if s.NoRefresh {
		return nil
	}
	err := x.Refresh(ctx, x.index.Name)
	if indices.Status(err) == http.StatusForbidden {
		s.sink.Warn(fmt.Sprintf("a refresh of %s is not permitted, so its latest writes may be missed: %v", x.index.Name, err))
		return nil
	}
	return err
}
