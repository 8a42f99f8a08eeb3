package schemadiff

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/wire"
)

const (
	elasticsearch = `{"version":{"number":"8.17.0"}}`
	openSearch    = `{"version":{"number":"2.19.1","distribution":"opensearch"}}`
)

// cannedCluster answers by path. It stands in for servers with life-cycle management, which the lab's builds lack.
func cannedCluster(t *testing.T, answers map[string]string) *indices.Cluster {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, cmp.Or(answers[r.URL.Path], "{}"))
	}))
	t.Cleanup(server.Close)
	operand, err := indices.ParseOperand(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := indices.Connect(t.Context(), indices.Options{Addresses: operand.Addresses, Timeout: time.Minute}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func describe(records []wire.Difference) []string {
	var lines []string
	for _, record := range records {
		object, isObject := record.(wire.Object)
		switch {
		case !isObject:
			lines = append(lines, "index")
		case object.AfterData:
			lines = append(lines, "later "+object.Type+" "+string(object.Definition))
		default:
			lines = append(lines, object.Type)
		}
	}
	return lines
}

func TestPoliciesStartAfterTheData(t *testing.T) {
	withILM := map[string]string{"/": elasticsearch, "/_ilm/policy": `{"keep":{"version":3,"policy":{"phases":{}}},"unused":{"policy":{}}}`}
	withISM := map[string]string{
		"/":                           openSearch,
		"/_plugins/_ism/policies":     `{"policies":[{"_id":"keep","policy":{"policy_id":"keep","ism_template":[{"index_patterns":["logs"]}]}}]}`,
		"/_plugins/_ism/explain/logs": `{"logs":{"index.plugins.index_state_management.policy_id":"keep"}}`,
	}
	const underILM = `{"index":{"lifecycle":{"name":"keep"}}}`
	for name, test := range map[string]struct {
		source           map[string]string
		settings, target string
		before, after    []string
	}{
		"ILM": {
			withILM, underILM, elasticsearch,
			[]string{"index"},
			[]string{`later ILM policy {"phases":{}}`, `later acting settings {"lifecycle.name":"keep"}`},
		},
		"ISM, which takes up a new index by itself": {
			withISM, `{}`, openSearch,
			[]string{"index", "acting settings"},
			[]string{`later ISM policy {"ism_template":[{"index_patterns":["logs"]}]}`, `later acting settings {"plugins.index_state_management.policy_id":"keep"}`},
		},
		"the other vendor's fails before anything is deleted": {withILM, underILM, openSearch, []string{"ILM policy", "index"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			sink := finder.NewSink(nil, slog.New(slog.DiscardHandler), finder.Options{})
			comparer := Comparer{
				Source: cannedCluster(t, test.source), Target: cannedCluster(t, map[string]string{"/": test.target}),
				Caveats: caveats.New(sink), Warn: sink.Warn,
			}
			pairs := []Pair{{Source: &indices.Index{Name: "logs", Definition: wire.Definition{Settings: []byte(test.settings)}}, TargetName: "logs"}}
			for range 2 { // a comparer keeps nothing from one call to the next
				plan, err := comparer.Compare(t.Context(), pairs)
				if err != nil {
					t.Fatal(err)
				}
				if before, after := describe(plan.BeforeData), describe(plan.AfterData); !slices.Equal(before, test.before) || !slices.Equal(after, test.after) {
					t.Errorf("got %q and then %q, want %q and then %q", before, after, test.before, test.after)
				}
			}
		})
	}
}
