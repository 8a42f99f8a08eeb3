package indices

import (
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/opensearch"
)

// It reads all of a node, so it runs before the parallel tests that share it.
func TestEveryWayOfChoosingAllTakesStreamsAndHiddenIndices(t *testing.T) {
	node := sharedNode(t, opensearch.V2)
	clusters := clusterPair{node, node}
	prefix := clusters.newPrefix(t)
	stream, hidden, dotted := prefix+"-events", prefix+"-hidden", "."+prefix
	sendTo(t, node, http.MethodPut, "_index_template/"+stream, `{"index_patterns":["`+stream+`"],"data_stream":{}}`)
	sendTo(t, node, http.MethodPut, hidden, `{"settings":{"hidden":true}}`)
	for _, name := range []string{stream, hidden, dotted} {
		sendTo(t, node, http.MethodPut, name+"/_create/1", `{"@timestamp":1}`)
	}
	sendTo(t, node, http.MethodPost, stream+"/_rollover", "")

	w := harness.NewWorkspace(t, lab.Self())
	useClusters(w, clusters)
	for _, choice := range []string{`"$SOURCE"`, `"$SOURCE/*"`, `"$SOURCE/_all"`, `--index-pattern . "$SOURCE"`, `--pair '*=*' "$SOURCE"`} {
		got := w.Try(t, "esdump "+choice+" | jq -r .index | grep "+prefix+" | sort")
		if got.Status != 0 || got.Stdout != stream+"\n"+hidden+"\n" {
			t.Errorf("%s: want one document each of %s and %s, got %v", choice, stream, hidden, got)
		}
		if _, leftOut, _ := strings.Cut(got.Stderr, "not compared: "); !strings.Contains(leftOut, dotted) {
			t.Errorf("%s: the summary doesn't count %s as left out: %v", choice, dotted, got)
		}
	}
}
