package indices

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// These limits hold for a whole node, so the test can't share one.
func TestDefaultsYieldToANodesLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a node of its own")
	}
	t.Parallel()
	harness.SkipOn(t, opensearch.V2.Installed())
	node, err := opensearch.Start(t.Context(), opensearch.V2, opensearch.Options{Settings: []string{
		"search.default_keep_alive=30s", "search.max_keep_alive=1m", "search.max_open_scroll_context=4", "http.max_content_length=16kb",
	}})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, node.Close()) })
	for _, index := range []string{"from", "to"} {
		sendTo(t, node, http.MethodPut, index, `{"settings":{"number_of_shards":4,"number_of_replicas":0,"max_terms_count":1}}`)
		for part := range 8 {
			var some []docs.Doc
			for n := range 100 {
				some = append(some, docs.Doc{ID: fmt.Sprintf("%s-%d-%050d", index, part, n), Source: `{"n":1}`})
			}
			loadDocs(t, node, index, "", some)
		}
	}
	m := &migration{Workspace: harness.NewWorkspace(t, lab.Self())}
	useClusters(m.Workspace, clusterPair{node, node})
	m.expectSaid(t, `esdump --scroll-time 2m "$SOURCE/from"`, 2, "search.max_keep_alive")
	m.expectSaid(t, `esdump --timeout 20s --scroll-size 20 --query '{"match_all":{}}' "$SOURCE/from" "$TARGET/to" > plan`, 0,
		"800 missing, 0 changed, 800 extra", "search.max_open_scroll_context")
	m.expectSaid(t, `apply es --delete "$TARGET" < plan`, 0, "800 created, 0 updated, 800 deleted")
	expectEqualIndices(t, m.Workspace, clusterPair{node, node}, "from", "to", "")
}

func TestAFailedHandshakeNamesItsCause(t *testing.T) {
	t.Parallel()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	old := httptest.NewUnstartedServer(http.NotFoundHandler())
	old.TLS, old.Config.ErrorLog = &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}, log.New(io.Discard, "", 0)
	old.StartTLS()
	defer old.Close()
	// A node that wants TLS hangs up on a plain request without a word.
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer silent.Close()

	m := &migration{Workspace: harness.NewWorkspace(t, lab.Self())}
	for _, c := range []struct {
		scheme  string
		address net.Addr
		said    string
	}{
		{"https", plain.Listener.Addr(), "doesn't speak TLS on this port, so try http://"},
		{"https", old.Listener.Addr(), "only TLS older than 1.2"},
		{"http", silent.Listener.Addr(), "use https://"},
	} {
		m.expectSaid(t, fmt.Sprintf("esdump --insecure %s://%s/logs", c.scheme, c.address), 2, c.said)
	}
}

func TestAWriteDuringTheScanIsToldOnEveryRelease(t *testing.T) {
	t.Parallel()
	for _, version := range opensearch.Versions {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			node := sharedNode(t, version)
			m := newMigration(t, clusterPair{node, node})
			m.source.create(t, m.index, `"number_of_shards":1`, "event", `{}`)
			write := func() {
				loadDocs(t, node, m.index, m.source.typeOr("event"), []docs.Doc{{ID: "1", Source: `{}`}})
			}
			write()
			if got := m.expectSaid(t, `esdump "$SOURCE/$IX"`, 0); strings.Contains(got.Stderr, "warning") {
				t.Errorf("a quiet index got %v", got)
			}
			busy := inFrontOf(t, node, func(_ http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodDelete { // of the scroll
					write()
				}
				return false
			})
			m.expectSaid(t, "esdump "+busy+"/$IX", 0, "was written to during the scan")
		})
	}
}

// inFrontOf returns the URL of a proxy that passes on each request that intercept has not answered.
func inFrontOf(t *testing.T, node *opensearch.Server, intercept func(http.ResponseWriter, *http.Request) (answered bool)) string {
	t.Helper()
	address, err := url.Parse(node.URL)
	harness.Must(t, err)
	passOn := httputil.NewSingleHostReverseProxy(address)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			passOn.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}
