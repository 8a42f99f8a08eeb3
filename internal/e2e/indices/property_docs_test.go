package indices

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

func sendTo(t *testing.T, server *opensearch.Server, method, path, body string) []byte {
	t.Helper()
	answer, err := server.Do(t.Context(), method, path, body)
	harness.Must(t, err)
	return answer
}

func sendBulk(t *testing.T, server *opensearch.Server, index, lines string) {
	t.Helper()
	if answer := sendTo(t, server, http.MethodPost, index+"/_bulk", lines); !bytes.Contains(answer, []byte(`"errors":false`)) {
		_, first, _ := bytes.Cut(answer, []byte(`"error":`))
		t.Fatalf("cannot load %s: %.1000s", index, first)
	}
}

// loadDocs doesn't refresh. docType is "" from Elasticsearch 7 on.
func loadDocs(t *testing.T, server *opensearch.Server, index, docType string, all []docs.Doc) {
	t.Helper()
	var lines strings.Builder
	for _, d := range all {
		if strings.Contains(d.Source, "\n") { // which _bulk can't carry
			path := index + "/_doc/" + url.PathEscape(d.ID)
			if d.Routing != "" {
				path += "?routing=" + url.QueryEscape(d.Routing)
			}
			sendTo(t, server, http.MethodPut, path, d.Source)
			continue
		}
		action, err := json.Marshal(struct {
			ID      string `json:"_id"`
			Type    string `json:"_type,omitempty"`
			Routing string `json:"routing,omitempty"`
		}{d.ID, docType, d.Routing})
		harness.Must(t, err)
		fmt.Fprintf(&lines, "{\"index\":%s}\n%s\n", action, d.Source)
	}
	sendBulk(t, server, index, lines.String())
}

// asWritten takes out white space, and leaves numbers, escapes and order alone.
func asWritten(t *testing.T, source []byte) string {
	t.Helper()
	var compact bytes.Buffer
	if len(source) > 0 {
		harness.Must(t, json.Compact(&compact, source))
	}
	return compact.String()
}

func spellDifference(op, id, routing string, oldRouting *string, source string) string {
	if oldRouting != nil {
		op += fmt.Sprintf(" from %q", *oldRouting)
	}
	return fmt.Sprintf("%s %q at %q %s", op, id, routing, source)
}

// expectPlantedDocs holds records to exactly these differences, with each source as it was written.
func expectPlantedDocs(t *testing.T, finder, records, index string, planted []docs.Difference) {
	t.Helper()
	var got, want []string
	for line := range strings.Lines(records) {
		var record struct {
			docSummary
			Source json.RawMessage
		}
		if harness.Must(t, json.Unmarshal([]byte(line), &record)); record.Kind != "doc" || record.Index != index {
			t.Fatalf("%s: not a document of %s: %s", finder, index, line)
		}
		got = append(got, spellDifference(record.Op, record.ID, record.Routing, record.OldRouting, asWritten(t, record.Source)))
	}
	for _, d := range planted {
		if d.From == nil {
			want = append(want, spellDifference("delete", d.To.ID, d.To.Routing, nil, ""))
			continue
		}
		op, oldRouting := "update", (*string)(nil)
		if d.To == nil {
			op = "create"
		} else if d.To.Routing != d.From.Routing {
			oldRouting = &d.To.Routing
		}
		want = append(want, spellDifference(op, d.From.ID, d.From.Routing, oldRouting, asWritten(t, []byte(d.From.Source))))
	}
	harness.ExpectSameLines(t, finder, got, want)
}

// expectStored holds an index to exactly these documents, as they were written.
func expectStored(t *testing.T, server *opensearch.Server, index string, all []docs.Doc) {
	t.Helper()
	stored, err := readStored(server, index)
	harness.Must(t, err)
	var got, want []string
	for key, source := range stored {
		got = append(got, spellDifference("", key.ID, key.Routing, nil, asWritten(t, source)))
	}
	for _, d := range all {
		want = append(want, spellDifference("", d.ID, d.Routing, nil, asWritten(t, []byte(d.Source))))
	}
	harness.ExpectSameLines(t, index, got, want)
}

// expectEqualIndices asks both the independent reader and the finder.
func expectEqualIndices(t *testing.T, w *harness.Workspace, pair clusterPair, source, target, flags string) {
	t.Helper()
	difference, err := pair.firstDifference(source, target)
	if harness.Must(t, err); difference != "" {
		t.Fatal(difference)
	}
	w.ExpectSilence(t, `esdump --exit-code `+flags+` "$SOURCE/$1" "$TARGET/$2"`, source, target)
}

// atLevel keeps the differences that a query for the level shows.
func atLevel(planted []docs.Difference, level string) (kept []docs.Difference) {
	for _, d := range planted {
		if d.From != nil && d.From.Level == level || d.To != nil && d.To.Level == level {
			kept = append(kept, d)
		}
	}
	return kept
}

const onlyWarnings = `--query '{"term":{"level":"warn"}}'`
