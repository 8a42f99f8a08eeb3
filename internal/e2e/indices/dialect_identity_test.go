package indices

import (
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// The proxy refuses what takes the privilege "monitor", since most versions can't be had with accounts.
func TestTheVersionIsLearnedWithoutMonitor(t *testing.T) {
	t.Parallel()
	for version, want := range map[opensearch.Version]string{
		opensearch.ES5: "elasticsearch 5.0", opensearch.ES60: "elasticsearch 6.0", opensearch.ES6: "elasticsearch 6.7",
		opensearch.ES7: "elasticsearch 7.12", opensearch.ES8: "elasticsearch 8.8", opensearch.ES9: "elasticsearch 9.2",
		opensearch.V2: "opensearch 1.1", opensearch.V3: "opensearch 1.1",
	} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			node := sharedNode(t, version)
			m := newMigration(t, clusterPair{node, node})
			all := []docs.Doc{{ID: "1", Routing: "r", Source: `{"n":1}`}}
			m.source.create(t, m.index, `"number_of_shards":2`, "event", `{}`)
			loadDocs(t, node, m.index, m.source.typeOr("event"), all)
			guarded := inFrontOf(t, node, func(w http.ResponseWriter, r *http.Request) bool {
				refused := r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, "/_nodes") || strings.HasPrefix(r.URL.Path, "/_cluster")
				if refused {
					http.Error(w, `{"error":"unauthorized"}`, http.StatusForbidden)
				}
				return refused
			})
			dump := m.Run(t, `esdump --definition "$1/$IX" | tee dump`, guarded)
			if !strings.Contains(dump, `"server":"`+want+`-or-later"`) {
				t.Errorf("want %s, got %s", want, dump)
			}
			m.Run(t, `apply es --create "$1/$IX-copy" < dump`, guarded)
			expectStored(t, node, m.index+"-copy", all)
		})
	}
}

// Neither service can be had, so what it says of itself is put in front of its nearest kin.
func TestAServerThatGivesAnotherVersionIsRecognised(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		version                opensearch.Version
		root, mapping, printed string
	}{
		{opensearch.V2, `{"version":{"number":"7.10.2"},"tagline":"The OpenSearch Project: https://opensearch.org/"}`, `{}`, `"server":"opensearch 7.10.2-compatible"`},
		{opensearch.ES9, `{"version":{"number":"8.11.0","build_flavor":"serverless"}}`, `{"properties":{"v":{"type":"dense_vector","dims":2}}}`, `"v":[0.5,1.5]`},
	} {
		node := sharedNode(t, c.version)
		m := newMigration(t, clusterPair{node, node})
		m.source.create(t, m.index, `"number_of_shards":1`, "", c.mapping)
		loadDocs(t, node, m.index, "", []docs.Doc{{ID: "1", Source: `{"v":[0.5,1.5]}`}})
		if dump := m.Run(t, `esdump --definition "$1/$IX"`, answering(t, node, "/", http.StatusOK, c.root)); !strings.Contains(dump, c.printed) {
			t.Errorf("%s: want %s, got %s", c.root, c.printed, dump)
		}
	}
}
