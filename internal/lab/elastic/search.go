package elastic

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"regexp"
	"slices"
)

const searchKeys vocabulary = "query size sort slice _source track_total_hits@6"

type searchBody struct {
	Query  tree
	Size   *int
	Slice  *struct{ ID, Max int }
	Source any `json:"_source"`
}

// A cursor is the hits that are yet to be sent.
type cursor struct {
	index       *index
	id          string // "" unless it is a scroll
	rest        []*document
	total, size int
	want        fetch
}

func (s *Server) search(r request) (raw, *failure) {
	x := s.indices[r.index]
	if x == nil {
		return nil, noIndex(r.index)
	}
	body, f := s.readSearch(r, x)
	if f != nil {
		return nil, f
	}
	c := &cursor{index: x, size: *body.Size}
	if c.want, f = s.readFetch(body.Source, "exclude_vectors@8.19..9 exclude_vectors@9.1", fetchIn(r)); f != nil {
		return nil, f
	}
	test, f := s.compile(body.Query)
	if f != nil {
		return nil, f
	}
	for _, d := range slices.SortedFunc(maps.Values(x.refreshed), func(a, b *document) int { return a.seqNo - b.seqNo }) {
		if (body.Slice == nil || x.sliceOf(d, body.Slice.Max) == body.Slice.ID) && test(d) {
			c.rest = append(c.rest, d)
		}
	}
	if c.total = len(c.rest); r.params.Has("scroll") {
		c.id = rand.Text() + "=="
		s.scrolls[c.id] = c
	}
	return s.page(c, r), nil
}

var timeValue = regexp.MustCompile(`^\d+(nanos|micros|ms|s|m|h|d)$`)

func checkTime(value string) *failure {
	if !timeValue.MatchString(value) {
		return illegal("failed to parse setting [scroll] with value [%s] as a time value", value)
	}
	return nil
}

func (s *Server) readSearch(r request, x *index) (searchBody, *failure) {
	var keys tree
	body := searchBody{Query: tree{"match_all": tree{}}, Size: new(10)}
	if len(r.body) > 0 {
		if f := decode(r.body, &keys); f != nil {
			return body, f
		} else if keys["query"] != nil {
			body.Query = nil
		}
		if f := decode(r.body, &body); f != nil {
			return body, f
		}
	}
	name, unknown := stranger(s.version, searchKeys, keys)
	scrolls, window := r.params.Has("scroll"), x.number("index.max_result_window", 10000)
	switch {
	case unknown:
		return body, refuse("parsing_exception", "Unknown key in [%s].", name)
	case keys["sort"] != nil && text(keys["sort"]) != "[_doc]":
		return body, illegal("the stand-in sorts by _doc alone")
	case body.Size == nil || *body.Size < 0 || *body.Size > window:
		return body, illegal("size must be less than or equal to: [%d]", window)
	case body.Slice != nil && !scrolls:
		return body, invalid("[slice] can only be used with [scroll]")
	case body.Slice != nil && (body.Slice.Max <= 1 || body.Slice.ID < 0 || body.Slice.ID >= body.Slice.Max):
		return body, illegal("max must be greater than 1, and greater than id")
	case body.Slice != nil && body.Slice.Max > x.number("index.max_slices_per_scroll", 1024):
		return body, illegal("The number of slices [%d] is too large", body.Slice.Max)
	case !scrolls:
		return body, nil
	case s.version.Since("7") && (*body.Size == 0 || keys["track_total_hits"] == false):
		return body, invalid("a scroll needs a size, and all hits counted")
	}
	return body, checkTime(r.params.Get("scroll"))
}

// sliceOf deals out whole shards, and splits them by id only if there are too few.
func (x *index) sliceOf(d *document, slices int) int {
	shards := x.shards()
	if slices <= shards {
		return d.shard % slices
	}
	return d.shard + shards*spread("slice "+d.id, (slices-d.shard+shards-1)/shards)
}

func (s *Server) page(c *cursor, r request) raw {
	var hits []raw
	for ; len(hits) < c.size && len(c.rest) > 0; c.rest = c.rest[1:] {
		d := c.rest[0]
		hit := s.address(c.index.name, d.docType, d.id).with("_score", nil)
		hits = append(hits, c.index.content(hit, d, c.want).with("sort", []int{d.seqNo}))
	}
	answer, total := object(), spell(c.total)
	if c.id != "" {
		answer = object("_scroll_id", c.id)
	}
	if s.version.Since("7") && r.params.Get("rest_total_hits_as_int") != "true" {
		total = object("value", c.total, "relation", "eq")
	}
	shards := object("total", c.index.shards(), "successful", c.index.shards(), "skipped", 0, "failed", 0)
	return answer.with("took", 1, "timed_out", false, "_shards", shards, "hits", object("total", total, "max_score", nil, "hits", hits))
}

func noScroll() *failure {
	return &failure{http.StatusNotFound, "search_context_missing_exception", "No search context found"}
}

func (s *Server) scroll(r request) (raw, *failure) {
	var body map[string]string
	if f := decode(r.body, &body); f != nil {
		return nil, f
	}
	if name, found := stranger(s.version, "scroll scroll_id", body); found {
		return nil, illegal("Unknown parameter [%s] in request body", name)
	}
	c := s.scrolls[body["scroll_id"]]
	if c == nil {
		return nil, noScroll()
	}
	if keep := cmp.Or(body["scroll"], r.params.Get("scroll")); keep == "" {
		delete(s.scrolls, c.id) // without a new lease this page is the last
	} else if f := checkTime(keep); f != nil {
		return nil, f
	}
	return s.page(c, r), nil
}

// Release 5 takes only a list of ids; a single string came later.
func (s *Server) clearScroll(r request) (raw, *failure) {
	var body tree
	if f := decode(r.body, &body); f != nil {
		return nil, f
	}
	ids, ok := body["scroll_id"].([]any)
	if id, single := body["scroll_id"].(string); single && s.version.Since("6") {
		ids, ok = []any{id}, true
	}
	if !ok || len(body) != 1 {
		return nil, illegal("Unknown parameter in request body or parameter is of the wrong type")
	}
	before := len(s.scrolls)
	for _, id := range ids {
		delete(s.scrolls, text(id))
	}
	if len(s.scrolls) == before {
		return nil, noScroll()
	}
	return object("succeeded", true, "num_freed", before-len(s.scrolls)), nil
}
