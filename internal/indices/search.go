package indices

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// A Search asks for documents of one index, in no particular order.
type Search struct {
	Index *Index
	// Shard, if not nil, is the only shard to read. Index must then be a concrete one.
	Shard *int
	// Query is a clause of the query DSL, or "" for every document.
	Query  string
	Source SourceFilter
	// Size is the number of hits in a page.
	Size int
	// Slice is the share to read, from 0, if Slices is more than 1.
	Slice, Slices int
	// KeepAlive, if not 0, opens a scroll.
	KeepAlive time.Duration
}

func (s Search) String() string {
	if s.Shard == nil {
		return "index " + s.Index.Name
	}
	return fmt.Sprintf("shard %d of index %s", *s.Shard, s.Index.Name)
}

// ByShard returns a search for each shard of a concrete index. A sliced scroll
// of the whole index would hold a context on every shard for every slice.
func (s Search) ByShard() []Search {
	if s.Index.ShardCount() == 1 { // which is also the count where a server hides it
		return []Search{s}
	}
	all := make([]Search, s.Index.ShardCount())
	for shard := range all {
		all[shard] = s
		all[shard].Shard = new(shard)
	}
	return all
}

// SlicesByID reports whether the slices of ByShard's searches go by a hash of the id alone.
// Elasticsearch 5 and 6 may hash the type too, and a scroll of several shards deals out whole shards.
func (c *Cluster) SlicesByID(index *Index) bool {
	mode := index.Setting("index.mode")
	storesIDs := mode == "" || mode == "standard" || mode == "logsdb"
	return !c.Dialect.Typed() && storesIDs && index.Setting("index.number_of_shards") != ""
}

// ignoreThrottled is the parameter without which Elasticsearch 6.6 to 7 skips a frozen
// index. Others refuse it or warn of it, so it is nil unless there is such an index.
func ignoreThrottled(index *Index) *bool {
	for _, concrete := range index.Concrete() {
		if concrete.Setting("index.frozen") == "true" || concrete.Setting("index.search.throttled") == "true" {
			return new(false)
		}
	}
	return nil
}

func (s Search) body() string {
	body := fmt.Sprintf(`{"sort":["_doc"],"size":%d`, s.Size)
	if s.Slices > 1 {
		body += fmt.Sprintf(`,"slice":{"id":%d,"max":%d}`, s.Slice, s.Slices)
	}
	if s.Source != DefaultSource {
		body += `,"_source":` + string(s.Source)
	}
	if s.Query != "" {
		body += `,"query":` + s.Query
	}
	return body + "}"
}

// Search returns the first page, which is yet to be checked with ReadPage, and must be closed.
func (c *Cluster) Search(ctx context.Context, search Search) (*Body, error) {
	body := search.body()
	return c.Do(ctx, func() esapi.Request {
		request := esapi.SearchRequest{Index: Path(search.Index.Name), Body: strings.NewReader(body), Scroll: search.KeepAlive}
		request.IgnoreThrottled = ignoreThrottled(search.Index)
		request.Preference = c.preference(search)
		if c.Dialect.RefusesPartial() {
			request.AllowPartialSearchResults = new(false)
		}
		return request
	})
}

func (c *Cluster) preference(search Search) string {
	var choices []string
	if search.Shard != nil {
		choices = append(choices, fmt.Sprintf("_shards:%d", *search.Shard))
	}
	// Such replicas copy the primary's files some time after a refresh.
	if strings.EqualFold(search.Index.Setting("index.replication.type"), "segment") && c.Dialect.searchesPrimaries() {
		choices = append(choices, "_primary")
	}
	return strings.Join(choices, "|")
}

// SearchOnePage calls each for the hits of the first page, and returns the page's size in bytes.
func (c *Cluster) SearchOnePage(ctx context.Context, search Search, each func(*Hit) error) (int64, error) {
	var body *Body
	err := c.Outlast(ctx, func() (err error) {
		body, err = c.Search(ctx, search)
		if err != nil {
			return err
		}
		if _, err = c.ReadPage(body); err != nil {
			body.Close()
		}
		return err
	})
	if Status(err) == http.StatusServiceUnavailable {
		return 0, fmt.Errorf("%w; %w", err, errShardsMissing)
	}
	if err != nil {
		return 0, err
	}
	defer body.Close()
	return body.Size, c.EachHit(body, each)
}

// FindIDs calls each for the documents with these ids, whatever their routing or
// type. Unlike Get, it asks every shard, but sees only what has been refreshed.
func (c *Cluster) FindIDs(ctx context.Context, index *Index, ids []string, each func(*Hit) error) error {
	return c.FindMatching(ctx, index, ids, "", each)
}

// FindMatching is FindIDs for only the documents that match a query, unless that is "".
func (c *Cluster) FindMatching(ctx context.Context, index *Index, ids []string, query string, each func(*Hit) error) error {
	// Each shard may have an id once in each type, and all the hits must fit one page.
	hitsPerID := index.ShardCount() * max(len(index.Types), 1)
	window := index.MaxResultWindow()
	idsPerSearch := max(window/hitsPerID, 1)
	for len(ids) > 0 {
		some := ids[:min(idsPerSearch, len(ids))]
		search := Search{Index: index, Query: Both(query, IDsQuery(index, some)), Source: NoSource, Size: min(len(some)*hitsPerID, window)}
		_, err := c.SearchOnePage(ctx, search, each)
		switch {
		case err == nil:
			ids = ids[len(some):]
		case Status(err) == http.StatusRequestEntityTooLarge && len(some) > 1:
			idsPerSearch = len(some) / 2
		default:
			return err
		}
	}
	return nil
}

// IDsQuery matches the documents with these ids. It may have several clauses,
// since Elasticsearch 8 takes no more ids in one than a page may have hits.
func IDsQuery(index *Index, ids []string) string {
	var clauses []string
	for some := range slices.Chunk(ids, index.MaxResultWindow()) {
		quoted := make([]string, len(some))
		for i, id := range some {
			quoted[i] = string(Quote(nil, id))
		}
		clauses = append(clauses, `{"ids":{"values":[`+strings.Join(quoted, ",")+`]}}`)
	}
	return `{"bool":{"should":[` + strings.Join(clauses, ",") + `]}}`
}

// Count returns how many documents of an index match a query, or with "", how many it has.
func (c *Cluster) Count(ctx context.Context, index *Index, query string) (int64, error) {
	answer, err := Decode[struct {
		Count int64 `json:"count"`
	}](ctx, c, func() esapi.Request {
		request := esapi.CountRequest{Index: Path(index.Name), IgnoreThrottled: ignoreThrottled(index)}
		if query != "" {
			request.Body = strings.NewReader(`{"query":` + query + "}")
		}
		return request
	})
	return answer.Count, err
}

// Both returns a query for what two match. The first may be "".
func Both(first, second string) string {
	if first == "" {
		return second
	}
	return `{"bool":{"filter":[` + first + "," + second + "]}}"
}
