package elastic

import (
	"hash/crc32"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// onlyType is the type of every document from release 7 on.
const onlyType = "_doc"

type index struct {
	name     string
	madeBy   Version
	settings tree            // flat
	mappings map[string]tree // by type
	// A search sees the documents as they were at the last refresh.
	latest, refreshed map[place]*document
	writes, deletes   int
}

// A place holds one document. A routing only picks the shard.
type place struct {
	shard       int
	docType, id string
}

type document struct {
	place
	routing, parent string
	source          raw
	version, seqNo  int
}

func (x *index) number(setting string, otherwise int) int {
	if n, err := strconv.Atoi(text(x.settings[setting])); err == nil {
		return n
	}
	return otherwise
}

func (x *index) shards() int { return x.number("index.number_of_shards", 1) }

func spread(key string, parts int) int { return int(crc32.ChecksumIEEE([]byte(key))>>8) % parts }

// locate fails for a type that wants a routing and got none.
func (x *index) locate(docType, id, routing string) (place, *failure) {
	if routing == "" {
		if text(branch(x.mappings[docType], "_routing")["required"]) == "true" {
			return place{}, refuse("routing_missing_exception", "routing is required for [%s]/[%s]/[%s]", x.name, docType, id)
		}
		routing = id
	}
	return place{spread(routing, x.shards()), docType, id}, nil
}

func (x *index) refresh() { x.refreshed = maps.Clone(x.latest) }

func (s *Server) stats(r request) (raw, *failure) {
	found, f := s.resolve(r)
	var indexed, deleted int
	for _, x := range found {
		indexed, deleted = indexed+x.writes-x.deletes, deleted+x.deletes
	}
	return object("_all", object("primaries", object("indexing", object("index_total", indexed, "delete_total", deleted)))), f
}

func (s *Server) resolve(r request) ([]*index, *failure) {
	for state := range strings.SplitSeq(r.params.Get("expand_wildcards"), ",") {
		if state != "" && !s.version.knows("open closed none all hidden@7.7", state) {
			return nil, illegal("No valid expand wildcard value [%s]", state)
		}
	}
	if r.index == "" || r.index == "_all" {
		r.index = "*"
	}
	found := map[string]*index{}
	for pattern := range strings.SplitSeq(r.index, ",") {
		if !strings.Contains(pattern, "*") && s.indices[pattern] == nil && r.params.Get("ignore_unavailable") != "true" {
			return nil, noIndex(pattern)
		}
		for name, x := range s.indices {
			if matches(pattern, name) {
				found[name] = x
			}
		}
	}
	return slices.Collect(maps.Values(found)), nil
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a malformed pattern matches nothing
	return ok || pattern == name
}

// typed reports whether the request's mappings stand under the names of types.
func (s *Server) typed(r request) bool {
	if r.params.Has("include_type_name") {
		return r.params.Get("include_type_name") != "false"
	}
	return !s.version.Since("7")
}

func (s *Server) getIndex(r request) (raw, *failure) {
	found, f := s.resolve(r)
	answer := object()
	for _, x := range found {
		mappings := spell(x.mappings)
		if !s.typed(r) {
			mappings = object()
			for _, only := range x.mappings {
				mappings = spell(only)
			}
		}
		answer = answer.with(x.name, object("aliases", object(), "mappings", mappings, "settings", x.showSettings(r)))
	}
	return answer, f
}

func (s *Server) getSettings(r request) (raw, *failure) {
	found, f := s.resolve(r)
	answer := object()
	for _, x := range found {
		answer = answer.with(x.name, object("settings", x.showSettings(r)))
	}
	return answer, f
}

func (s *Server) refresh(r request) (raw, *failure) {
	found, f := s.resolve(r)
	total, primaries := 0, 0
	for _, x := range found {
		x.refresh()
		// On one node no replica is assigned, which is no failure.
		total, primaries = total+x.shards()*(1+x.number("index.number_of_replicas", 0)), primaries+x.shards()
	}
	return object("_shards", object("total", total, "successful", primaries, "failed", 0)), f
}

func (s *Server) health(r request) (raw, *failure) {
	if _, f := s.resolve(r); f != nil {
		return nil, &failure{http.StatusRequestTimeout, "timeout_exception", "the index is red"}
	}
	return object("cluster_name", "lab", "status", "yellow", "timed_out", false), nil
}

func (s *Server) createIndex(r request) (raw, *failure) {
	body := tree{}
	if len(r.body) > 0 {
		if f := decode(r.body, &body); f != nil {
			return nil, f
		}
	}
	if name, found := stranger(s.version, "settings mappings", body); found {
		return nil, refuse("parse_exception", "unknown key [%s] for create index", name)
	}
	mappings := branch(body, "mappings")
	if !s.typed(r) && mappings[onlyType] != nil {
		return nil, illegal("The mapping definition cannot be nested under a type [%s]", onlyType)
	} else if !s.typed(r) && len(mappings) > 0 {
		mappings = tree{onlyType: mappings}
	}
	_, f := s.create(r.index, branch(body, "settings"), mappings)
	return object("acknowledged", true, "shards_acknowledged", true, "index", r.index), f
}

func (s *Server) create(name string, settings, mappings tree) (*index, *failure) {
	switch {
	case s.indices[name] != nil && s.version.Since("6"):
		return nil, refuse("resource_already_exists_exception", "index [%s] already exists", name)
	case s.indices[name] != nil:
		return nil, refuse("index_already_exists_exception", "index [%s] already exists", name)
	case name != strings.ToLower(name) || strings.ContainsAny(name, `\/*?"<>| ,#`) || strings.ContainsAny(name[:1], "_-+") ||
		s.version.Since("7") && strings.Contains(name, ":"):
		return nil, refuse("invalid_index_name_exception", "Invalid index name [%s]", name)
	}
	x := &index{name: name, madeBy: s.version, mappings: map[string]tree{}, latest: map[place]*document{}}
	if f := x.configure(settings); f != nil {
		return nil, f
	}
	for _, docType := range names(mappings) {
		mapping, ok := mappings[docType].(tree)
		if !ok {
			return nil, badMapping("mapping [%s] is not an object", docType)
		}
		if f := x.addType(docType, mapping); f != nil {
			return nil, f
		}
	}
	s.indices[name] = x
	return x, nil
}
