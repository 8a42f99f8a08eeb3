package opensearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// A Release is what a server is, as "opensearch-3.5.0" or "elasticsearch-8.19.4".
type Release string

// IsOpenSearch reports whether it is that, and not Elasticsearch.
func (r Release) IsOpenSearch() bool { return strings.HasPrefix(string(r), "opensearch") }

// Since reports whether it is that release of Elasticsearch, as "7" or "6.3", or a
// later one. OpenSearch counts as 7.10, from which it was forked.
func (r Release) Since(number string) bool {
	own := strings.TrimPrefix(string(r), "elasticsearch-")
	if r.IsOpenSearch() {
		own = "7.10"
	}
	return rank(own) >= rank(number)
}

// rank orders releases: "6.8" is 608.
func rank(number string) int {
	var major, minor int
	_, _ = fmt.Sscanf(number, "%d.%d", &major, &minor) // a minor may be left out
	return major*100 + minor
}

// Release says what the server is. It is empty for a Server that neither Start nor Existing made.
func (s *Server) Release() Release { return s.release }

// askRelease turns to _nodes for the builds of Elasticsearch 8 and 9 that lack GET /.
func (s *Server) askRelease(ctx context.Context) (Release, error) {
	var info struct {
		Version struct{ Distribution, Number string }
		Nodes   map[string]struct{ Version string }
	}
	answer, err := s.Do(ctx, http.MethodGet, "/", "")
	if err != nil {
		answer, err = s.Do(ctx, http.MethodGet, "/_nodes/_local?filter_path=nodes.*.version", "")
	}
	if err := cmp.Or(err, json.Unmarshal(answer, &info)); err != nil {
		return "", err
	}
	for _, node := range info.Nodes {
		info.Version.Number = node.Version
	}
	if info.Version.Number == "" {
		return "", errors.New("the server doesn't tell its version")
	}
	return Release(cmp.Or(info.Version.Distribution, "elasticsearch") + "-" + info.Version.Number), nil
}

// HasModule reports whether a node of the cluster has this module, such as "lang-painless".
func (s *Server) HasModule(ctx context.Context, name string) (bool, error) {
	answer, err := s.Do(ctx, http.MethodGet, "/_nodes/plugins?filter_path=nodes.*.modules.name", "")
	return strings.Contains(string(answer), `"`+name+`"`), err
}
