package indices

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// searchParameters are those of _search, newest first, each with the release that brought it.
var searchParameters = []struct{ name, value, release string }{
	{"cancel_after_time_interval", "1m", "opensearch 1.1"},
	{"_source_exclude_vectors", "false", "elasticsearch 9.2"},
	{"include_named_queries_score", "false", "elasticsearch 8.8"},
	{"min_compatible_shard_node", "7.12.0", "elasticsearch 7.12"},
	{"ccs_minimize_roundtrips", "true", "elasticsearch 7.0"},
	{"seq_no_primary_term", "false", "elasticsearch 6.7"},
	{"rest_total_hits_as_int", "false", "elasticsearch 6.6"},
	{"allow_partial_search_results", "false", "elasticsearch 6.3"},
	{"track_total_hits", "true", "elasticsearch 6.0"},
}

// probeVersion returns the oldest release that the server can be, as ParseDialect
// reads it. It needs no privilege and no index: a server names the parameters
// that it doesn't know before it checks what the account may do.
func (c *Cluster) probeVersion(ctx context.Context) (server string, found bool) {
	query := url.Values{}
	for _, parameter := range searchParameters {
		query.Set(parameter.name, parameter.value)
	}
	unknown, found := c.unknownParameters(ctx, "/_search", query)
	if !found {
		return "", false
	}
	release := oldestRelease(unknown)
	if release == "elasticsearch 7.12" {
		// The first releases of 8 added nothing to _search, but they dropped types.
		if unknown, found = c.unknownParameters(ctx, "/_mapping", url.Values{"include_type_name": {"false"}}); unknown["include_type_name"] {
			release = "elasticsearch 8.0"
		}
	}
	return release + orLaterSuffix, found
}

func oldestRelease(unknown map[string]bool) string {
	for _, parameter := range searchParameters {
		if !unknown[parameter.name] {
			return parameter.release
		}
	}
	return "elasticsearch 5.0"
}

// noParameter is known to no server, so that a probe is never carried out.
const noParameter = "syncpipe_version_probe"

var (
	suggestion    = regexp.MustCompile(`did you mean (any of )?\[[^\]]*\]`)
	parameterName = regexp.MustCompile(`\[(\w+)\]`)
)

// unknownParameters returns those of the query that the server calls so, and whether it gave such a list.
func (c *Cluster) unknownParameters(ctx context.Context, path string, query url.Values) (unknown map[string]bool, listed bool) {
	query.Set(noParameter, "true")
	body, err := c.Do(ctx, func() esapi.Request { return getRequest(path + "?" + query.Encode()) })
	if err == nil {
		body.Close()
	}
	if Status(err) != http.StatusBadRequest {
		return nil, false
	}
	_, list, _ := strings.Cut(err.Error(), "unrecognized parameter")
	unknown = map[string]bool{}
	for _, match := range parameterName.FindAllStringSubmatch(suggestion.ReplaceAllString(list, ""), -1) {
		unknown[match[1]] = true
	}
	return unknown, unknown[noParameter]
}
