package elastic

import (
	"compress/gzip"
	"crypto/rand"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// A Server is a cluster of one node, as an http.Handler.
type Server struct {
	mu      sync.Mutex
	version Version
	uuid    string
	indices map[string]*index
	scrolls map[string]*cursor
	refused []string
}

// New returns an empty cluster.
func New(version Version) *Server {
	return &Server{version: version, uuid: rand.Text(), indices: map[string]*index{}, scrolls: map[string]*cursor{}}
}

// Upgrade moves to the next major release. Indices keep the rules of the one that made them.
func (s *Server) Upgrade(version Version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = version
}

// Refused lists the requests that were malformed for this release, even if the client got over it.
func (s *Server) Refused() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refused)
}

// OpenScrolls counts those that have not been cleared.
func (s *Server) OpenScrolls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.scrolls)
}

type request struct {
	index, name string // from the path
	params      url.Values
	body        []byte
}

type endpoint struct {
	methods, paths string
	params         vocabulary
	takesBody      bool
	answer         func(*Server, request) (raw, *failure)
}

// These are the parameters that are both in the specification and honoured here.
const (
	lookUpParams vocabulary = "expand_wildcards ignore_unavailable allow_no_indices "
	masterParams vocabulary = "master_timeout "
	vectorParams vocabulary = "_source _source_exclude_vectors@9.2 "
)

var endpoints = []endpoint{
	{"GET", "/", "", false, (*Server).info},
	{"GET", "/_cluster/health/INDEX", masterParams + "timeout wait_for_status", false, (*Server).health},
	{"GET POST", "/_search/scroll", "scroll rest_total_hits_as_int@6.6", true, (*Server).scroll},
	{"DELETE", "/_search/scroll", "", true, (*Server).clearScroll},
	{"GET POST", "/_mget /INDEX/_mget", vectorParams + "realtime preference", true, (*Server).mget},
	{"POST PUT", "/_bulk /INDEX/_bulk", "refresh pipeline timeout wait_for_active_shards", true, (*Server).bulk},
	{"GET POST", "/INDEX/_search", vectorParams + "scroll preference request_cache allow_partial_search_results@6.3 rest_total_hits_as_int@6.6", true, (*Server).search},
	{"GET POST", "/_refresh /INDEX/_refresh", lookUpParams, false, (*Server).refresh},
	{"GET", "/INDEX/_stats/indexing", "", false, (*Server).stats},
	{"GET", "/_settings /INDEX/_settings /INDEX/_settings/NAME", lookUpParams + masterParams + "flat_settings", false, (*Server).getSettings},
	{"GET", "/INDEX", lookUpParams + masterParams + "flat_settings include_type_name@6.7..8", false, (*Server).getIndex},
	{"PUT", "/INDEX", masterParams + "timeout wait_for_active_shards include_type_name@6.7..8", true, (*Server).createIndex},
}

func (e endpoint) match(r *http.Request) (found request, ok bool) {
	steps := strings.Split(r.URL.EscapedPath(), "/")
	for path := range strings.FieldsSeq(e.paths) {
		found = request{params: r.URL.Query()}
		if strings.Contains(e.methods, r.Method) && slices.EqualFunc(strings.Split(path, "/"), steps, func(want, step string) bool {
			switch step, _ = url.PathUnescape(step); want { // net/http has checked the escapes
			case "INDEX":
				found.index = step
				return step != "" && (step[0] != '_' || step == "_all")
			case "NAME":
				found.name = step
				return true
			}
			return want == step
		}) {
			return found, true
		}
	}
	return found, false
}

// pluginPaths are where a client looks for a security plugin. There is none, but to ask is no mistake.
var pluginPaths = []string{
	"/_plugins/_security/authinfo", "/_opendistro/_security/authinfo",
	"/_security/user/_privileges", "/_xpack/security/user/_privileges", "/_xpack/security/_authenticate",
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, f := readBody(r)
	s.mu.Lock()
	var answer raw
	if f == nil {
		answer, f = s.dispatch(r, body)
	}
	status := http.StatusOK
	if f != nil {
		status, answer = f.status, object("error", f.withRoot(), "status", f.status)
		if status != http.StatusNotFound && !strings.HasSuffix(f.kind, "already_exists_exception") && !slices.Contains(pluginPaths, r.URL.Path) {
			s.refused = append(s.refused, r.Method+" "+r.URL.RequestURI()+": "+f.reason)
		}
	}
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_, _ = w.Write(answer) // a client may hang up
}

func readBody(r *http.Request) (body []byte, f *failure) {
	var reader io.Reader = r.Body
	var err error
	if r.Header.Get("Content-Encoding") == "gzip" {
		reader, err = gzip.NewReader(reader)
	}
	if err == nil {
		body, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, refuse("parse_exception", "%v", err)
	}
	return body, nil
}

func (s *Server) dispatch(r *http.Request, body []byte) (raw, *failure) {
	for _, e := range endpoints {
		req, ok := e.match(r)
		if !ok {
			continue
		}
		if req.body = body; len(body) > 0 && !e.takesBody {
			return nil, illegal("request [%s %s] does not support having a body", r.Method, r.URL.Path)
		}
		if f := s.checkMediaType(r.Header.Get("Content-Type"), len(body) > 0); f != nil {
			return nil, f
		}
		if name, found := stranger(s.version, e.params+" error_trace", req.params); found {
			return nil, illegal("request [%s] contains unrecognized parameter: [%s]", r.URL.Path, name)
		}
		return e.answer(s, req)
	}
	return nil, illegal("no handler found for uri [%s] and method [%s]", r.URL.Path, r.Method)
}

// Release 5 guesses the type of a body, so any header will do there.
func (s *Server) checkMediaType(header string, hasBody bool) *failure {
	kind, _, _ := mime.ParseMediaType(header) // no type is none of those below
	if !hasBody || !s.version.Since("6") || kind == "application/json" || kind == "application/x-ndjson" {
		return nil
	}
	return &failure{http.StatusNotAcceptable, "media_type_header_exception", "Content-Type header [" + header + "] is not supported"}
}

func (s *Server) info(request) (raw, *failure) {
	version := object("number", s.version)
	if s.version == OpenSearch1 {
		version = object("distribution", "opensearch", "number", s.version)
	} else if s.version.Since("6.3") {
		version = version.with("build_flavor", "default")
	}
	return object("name", "stand-in", "cluster_name", "lab", "cluster_uuid", s.uuid, "version", version), nil
}
