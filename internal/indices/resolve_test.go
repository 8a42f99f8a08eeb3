package indices

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// cannedCluster stands for what the servers of the tests can't make: indices that a life-cycle policy has renamed.
func cannedCluster(t *testing.T, answers map[string]string) *Cluster {
	t.Helper()
	answers["/"] = `{"cluster_uuid":"u","version":{"number":"8.19.0"}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, answers[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := Connect(t.Context(), Options{Addresses: []*url.URL{address}, Timeout: time.Minute}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func TestAStreamIsWhatTheServerSays(t *testing.T) {
	inOrder := []string{"restored-.ds-ev-000001", "any-name", ".ds-ev-000003"}
	var described, listed []string
	for _, name := range inOrder {
		described = append(described, fmt.Sprintf(`%q:{"settings":{"index":{"uuid":%[1]q}},"mappings":{"properties":{}},"data_stream":"ev"}`, name))
		listed = append(listed, fmt.Sprintf(`{"index_name":%q}`, name))
	}
	cluster := cannedCluster(t, map[string]string{
		"/ev":              "{" + strings.Join(described, ",") + "}",
		"/*":               "{" + strings.Join(described, ",") + `,".ds-ev-000002":{"settings":{}}}`,
		"/_data_stream/ev": `{"data_streams":[{"indices":[` + strings.Join(listed, ",") + "]}]}",
	})
	found, err := cluster.Resolve(t.Context(), "*")
	if err != nil || len(found) != 2 || found[0].IsStream() || found[1].Name != "ev" {
		t.Fatalf("got %v and %v, want a plain index and the stream", found, err)
	}
	stream := found[1]
	var backing []string
	for _, index := range stream.Backing {
		backing = append(backing, index.Name)
	}
	if !slices.Equal(backing, inOrder) || stream.UUID() != inOrder[2] {
		t.Errorf("got %q with the definition of %s, want %q", backing, stream.UUID(), inOrder)
	}
	if &stream.Backing[0].Mappings[0] != &stream.Backing[1].Mappings[0] {
		t.Error("equal mappings take memory twice")
	}
	if current, err := cluster.Current(t.Context(), stream); current != stream {
		t.Errorf("an unchanged stream was described anew: %v", err)
	}
}

func TestStreamOf(t *testing.T) {
	for name, want := range map[string]string{
		".ds-ev-000001":                             "ev",
		".ds-logs-app-2024.01.02-000012":            "logs-app",
		"partial-restored-.ds-ev-2024.01.02-000001": "ev",
		"shrink-a1b2-.ds-ev-000001":                 "ev",
		"my.ds-ev-000001":                           "",
		".ds-ev":                                    "",
	} {
		if got := StreamOf(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
