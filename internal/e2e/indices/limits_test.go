package indices

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/elastic"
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

// No server with a security plugin can be had, so a stand-in gets the plugin's answer put in front.
func TestAnAccountThatSeesOnlyAPartIsNamed(t *testing.T) {
	t.Parallel()
	const privileges, authInfo = "/_security/user/_privileges", "/_opendistro/_security/authinfo"
	grants := func(entries string) string { return `{"cluster":["monitor"],"indices":[` + entries + `]}` }
	const (
		everything = `{"names":["*"],"privileges":["all"]}`
		someDocs   = `{"names":["/lo.s/"],"privileges":["read"],"query":["{\"term\":{\"n\":1}}"]}`
		someFields = `{"names":["logs"],"privileges":["all"],"field_security":[{"grant":["*"],"except":["card"]}]}`
		onlyLogs   = `{"names":["log*"],"privileges":["read","view_index_metadata"]}`
	)
	for _, c := range []struct {
		name, path, answer, index, notCompared string
		status, deletes                        int
	}{
		{"no plugin", "", "", "", "", 200, 1},
		{"superuser", privileges, grants(everything + "," + someDocs), "", "", 200, 1},
		{"whole cluster", privileges, grants(onlyLogs), "", "any index that the source hides", 200, 1},
		{"wider wildcard", privileges, grants(onlyLogs), "l*", "any index that the source hides", 200, 1},
		{"narrower wildcard", privileges, grants(onlyLogs), "logs*", "", 200, 1},
		{"some documents", privileges, grants(someDocs), "logs", "1 index's documents that an account may not see (logs)", 200, 0},
		{"some fields", privileges, grants(someFields), "logs", "1 index's fields that an account may not see (logs)", 200, 1},
		{"API key", privileges, `{"error":"Cannot retrieve privileges for API keys with assigned role descriptors"}`, "logs", "whatever the source hides", 400, 1},
		{"all_access", authInfo, `{"roles":["own_index","all_access"]}`, "", "", 200, 1},
		{"another role", authInfo, `{"roles":["all_access","sales"]}`, "logs", "whatever the source hides", 200, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMigration(t, elastic.V717, elastic.V717)
			for _, side := range []*dialectSide{m.source, m.target} {
				side.create(t, "logs", `"number_of_shards":1`, "", `{}`)
				loadDocs(t, side.Server, "logs", "", []docs.Doc{{ID: "both", Source: `{}`}})
			}
			loadDocs(t, m.target.Server, "logs", "", []docs.Doc{{ID: "extra", Source: `{}`}})
			secured := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case c.path:
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, c.answer) // the command's result tells
				case privileges, authInfo:
					http.Error(w, `{"error":"no handler found"}`, http.StatusBadRequest)
				default:
					m.source.standIn.ServeHTTP(w, r)
				}
			}))
			defer secured.Close()
			got := m.expectSaid(t, `esdump -u reader -p secret "`+secured.URL+"/"+c.index+`" "$TARGET"`, 0)
			_, notCompared, _ := strings.Cut(got.Stderr, "not compared: ")
			if !strings.HasPrefix(notCompared, c.notCompared) || c.notCompared == "" && notCompared != "" || strings.Count(got.Stdout, `"delete"`) != c.deletes {
				t.Errorf("want %d deletes and %q, got %v", c.deletes, c.notCompared, got)
			}
		})
	}
}

func TestAnOldReleaseTellsOnlyAnAccountsRoles(t *testing.T) {
	t.Parallel()
	m := newMigration(t, elastic.V56, elastic.V56)
	m.source.create(t, "logs", `"number_of_shards":1`, "event", `{}`)
	for answer, warned := range map[string]bool{"": false, `{"roles":["sales","superuser"]}`: false, `{"roles":["sales"]}`: true} {
		secured := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path != "/_xpack/security/_authenticate":
				m.source.standIn.ServeHTTP(w, r)
			case answer == "":
				http.Error(w, `{"error":"no such index"}`, http.StatusNotFound)
			default:
				_, _ = io.WriteString(w, answer) // the command's result tells
			}
		}))
		got := m.expectSaid(t, "esdump -u reader -p secret "+secured.URL+"/logs", 0)
		secured.Close()
		if strings.Contains(got.Stderr, "whatever the source hides") != warned {
			t.Errorf("%s: want a warning: %t, got %v", answer, warned, got)
		}
	}
}

func TestAnAnonymousClientThatSeesOnlyAPartIsNamed(t *testing.T) {
	t.Parallel()
	m := newMigration(t, elastic.V717, elastic.V717)
	m.source.create(t, "logs", `"number_of_shards":1`, "", `{}`)
	for status, warned := range map[int]bool{http.StatusOK: true, http.StatusForbidden: false, http.StatusInternalServerError: false} {
		secured := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/_security/user/_privileges" {
				m.source.standIn.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"indices":[{"names":["logs"],"privileges":["all"]}]}`) // the command's result tells
		}))
		got := m.expectSaid(t, "esdump "+secured.URL, 0)
		secured.Close()
		if strings.Contains(got.Stderr, "the source hides") != warned {
			t.Errorf("status %d: want a warning: %t, got %v", status, warned, got)
		}
	}
}

func TestAWriteDuringTheScanIsToldOnEveryRelease(t *testing.T) {
	t.Parallel()
	for _, version := range elastic.Versions {
		t.Run(string(version), func(t *testing.T) {
			m := newMigration(t, version, version)
			m.source.create(t, "logs", `"number_of_shards":1`, "event", `{}`)
			write := func() {
				loadDocs(t, m.source.Server, "logs", m.source.typeOr("event"), []docs.Doc{{ID: "1", Source: `{}`}})
			}
			write()
			if got := m.expectSaid(t, `esdump "$SOURCE/logs"`, 0); strings.Contains(got.Stderr, "warning") {
				t.Errorf("a quiet index got %v", got)
			}
			busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodDelete { // of the scroll
					write()
				}
				m.source.standIn.ServeHTTP(w, r)
			}))
			defer busy.Close()
			m.expectSaid(t, "esdump "+busy.URL+"/logs", 0, "was written to during the scan")
		})
	}
}
