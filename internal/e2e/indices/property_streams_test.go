package indices

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// timestamped suits a random document to a data stream, which takes no routing and no line breaks.
func timestamped(d docs.Doc) docs.Doc {
	d.Routing = ""
	d.Source = `{"@timestamp":1,` + strings.TrimPrefix(strings.TrimSpace(strings.NewReplacer("\n", " ", "\r", " ").Replace(d.Source)), "{")
	return d
}

// streamDifferences returns the planted differences that remain without routings.
func streamDifferences(planted []docs.Difference) (kept []docs.Difference) {
	for _, d := range planted {
		if d.From != nil && d.To != nil && !d.Changed {
			continue
		}
		if d.From != nil {
			d.From = new(timestamped(*d.From))
		}
		if d.To != nil {
			d.To = new(timestamped(*d.To))
		}
		kept = append(kept, d)
	}
	return kept
}

// loadStream makes the template, and a stream that rolls over at random moments.
func (r *indexRound) loadStream(t *testing.T, server *opensearch.Server, stream string, all []docs.Doc) {
	t.Helper()
	sendTo(t, server, http.MethodPut, "_index_template/"+stream, `{"index_patterns":["`+stream+`*"],"data_stream":{},"template":{`+
		`"settings":{"number_of_replicas":0,"number_of_shards":`+r.oneOf("1", "2")+`},"mappings":{"properties":{`+docs.Properties+`}}}}`)
	sendTo(t, server, http.MethodPut, "_data_stream/"+stream, "")
	var ends []int
	for range r.IntN(4) {
		ends = append(ends, r.IntN(len(all)+1))
	}
	slices.Sort(ends)
	t.Logf("%d documents, with rollovers after %v", len(all), ends)
	start := 0
	for i, end := range append(ends, len(all)) {
		if i > 0 {
			sendTo(t, server, http.MethodPost, stream+"/_rollover", "")
		}
		var lines strings.Builder
		for _, d := range all[start:end] {
			lines.WriteString(createAction(t, d.ID) + "\n" + timestamped(d).Source + "\n")
		}
		if end > start {
			sendBulk(t, server, stream, lines.String())
		}
		start = end
	}
}

func createAction(t *testing.T, id string) string {
	t.Helper()
	quoted, err := json.Marshal(id)
	harness.Must(t, err)
	return `{"create":{"_id":` + string(quoted) + "}}"
}

func TestRandomDataStreams(t *testing.T) {
	t.Parallel()
	forEachIndexRound(t, 2, func(t *testing.T, r *indexRound) {
		hasStreams, err := r.clusters.has("data-streams")
		harness.Must(t, err)
		if !hasStreams {
			return // the pairings of OpenSearch run it
		}
		stream := r.index + "-events"
		r.loadStream(t, r.clusters.source, stream, r.Source)
		r.loadStream(t, r.clusters.target, stream, r.Target)
		finder := func() string {
			choice := r.oneOf(`"$SOURCE/$IX-events"`, `"$SOURCE/$IX-e*"`, `--index-pattern "^$IX-e" "$SOURCE"`, `--pair "$IX-e*=$IX-e*" "$SOURCE"`)
			return `esdump ` + choice + ` "$TARGET"` + r.oneOf("", " --memory 1KiB") + r.readingFlags()
		}
		planted := streamDifferences(r.Differences)
		line := finder() + " | tee records"
		expectPlantedDocs(t, line, r.Run(t, line), stream, planted)
		line = finder() + " " + onlyWarnings
		expectPlantedDocs(t, line, r.Run(t, line), stream, atLevel(planted, "warn"))

		// Records hold after a rollover, and applying them twice does no harm.
		for range 2 {
			sendTo(t, []*opensearch.Server{r.clusters.source, r.clusters.target}[r.IntN(2)], http.MethodPost, stream+"/_rollover", "")
			r.Run(t, `sort records`+r.repairer()+` --delete "$TARGET"`)
			expectEqualIndices(t, r.Workspace, r.clusters, stream, stream, r.readingFlags())
		}

		r.Run(t, `esdump --definition "$SOURCE/$IX-events"`+r.readingFlags()+r.repairer()+` --create "$TARGET/$IX-events-copy"`)
		sendTo(t, r.clusters.target, http.MethodGet, "_data_stream/"+stream+"-copy", "")
		expectEqualIndices(t, r.Workspace, r.clusters, stream, stream+"-copy", "")
	})
}
