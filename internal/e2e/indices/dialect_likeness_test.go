package indices

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/lab/elastic"
	"syncpipe/internal/lab/opensearch"
)

// telling matches the members of an answer that the commands go by.
var telling = regexp.MustCompile(`"(_id|_routing|found|result|status|errors|successful|timed_out|value)":[^,}]+|"_source":\{.*?\}`)

// These requests mean the same to every version from Elasticsearch 7 on.
func TestStandInAnswersAsARealCluster(t *testing.T) {
	t.Parallel()
	clusters := forward.clusters(t)
	index := clusters.newPrefix(t)
	listener := httptest.NewServer(elastic.New(elastic.V8))
	defer listener.Close()
	for _, request := range [][3]string{
		{http.MethodGet, "", ""},
		{http.MethodPut, "", `{"settings":{"uuid":"x"}}`},
		{http.MethodPut, "", `{"mappings":{"event":{"properties":{}}}}`},
		{http.MethodPut, "", `{"settings":{"number_of_shards":1,"number_of_replicas":0,"refresh_interval":-1},"mappings":{"dynamic":"strict","properties":{"n":{"type":"long"}}}}`},
		{http.MethodPut, "", ""},
		{http.MethodPost, "/_bulk?pipeline=_none", `{"index":{"_id":"1","routing":"a"}}|{ "n":1.0 }|{"index":{"_id":"2"}}|{"n":2}|{"create":{"_id":"2"}}|{}|` +
			`{"index":{"_id":"2","routing":"b"}}|{"n":3}|{"index":{"_id":"3"}}|{"other":1}|{"index":{"_id":"4"}}|{"n":1,"n":2}|{"delete":{"_id":"5"}}|` +
			`{"delete":{"_id":"1","if_seq_no":7,"if_primary_term":1}}|`},
		{http.MethodPost, "/_bulk", `{"index":{"_id":"1","_routing":"a"}}|{}|`},
		{http.MethodPost, "/_bulk", `{"index":{"_id":"` + strings.Repeat("x", 513) + `"}}|{}|`},
		{http.MethodPost, "/_search", `{}`},
		{http.MethodPost, "/_mget", `{"docs":[{"_id":"1"},{"_id":"2","routing":"c"},{"_id":"3"}]}`},
		{http.MethodPost, "/_mget", `{"docs":[{"_id":"1","_source":false},{"_id":"1","_source":false,"stored_fields":["_routing"]},{"_id":"1","stored_fields":["_routing"]}]}`},
		{http.MethodPost, "/_refresh", ""},
		{http.MethodPost, "/_search", `{"sort":["_doc"],"size":1}`},
		{http.MethodPost, "/_search", `{"_source":false,"query":{"bool":{"should":[{"ids":{"values":["2"]}}]}}}`},
		{http.MethodPost, "/_search?scroll=1m", `{"slice":{"id":0,"max":1}}`},
	} {
		var told [2][]string
		for i, server := range []*opensearch.Server{clusters.target, {URL: listener.URL}} {
			answer, err := server.Do(t.Context(), request[0], index+request[1], strings.ReplaceAll(request[2], "|", "\n"))
			if answer == nil {
				t.Fatal(err)
			}
			told[i] = telling.FindAllString(string(answer), -1)
			// Only the real one tells how many copies took a write.
			told[i] = slices.DeleteFunc(told[i], func(member string) bool {
				return strings.HasPrefix(request[1], "/_bulk") && strings.HasPrefix(member, `"successful"`)
			})
		}
		if !slices.Equal(told[0], told[1]) {
			t.Errorf("%.200s\n    real: %s\nstand-in: %s", request, told[0], told[1])
		}
	}
}
