package indices

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// answering puts a canned answer for one path in front of a node. It stands for
// the security plugins that can't be had: OpenSearch's, and that of Elasticsearch 5.
func answering(t *testing.T, node *opensearch.Server, path string, status int, answer string) string {
	return inFrontOf(t, node, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != path {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer) // the command's result tells
		return true
	})
}

func TestAnAccountThatSeesOnlyAPartIsNamed(t *testing.T) {
	t.Parallel()
	const privileges, authInfo = "/_security/user/_privileges", "/_opendistro/_security/authinfo"
	grants := func(entries string) string { return `{"cluster":["monitor"],"indices":[` + entries + `]}` }
	const (
		everything = `{"names":["*"],"privileges":["all"]}`
		someDocs   = `{"names":["/lab.*/"],"privileges":["read"],"query":["{\"term\":{\"n\":1}}"]}`
		someFields = `{"names":["$IX"],"privileges":["all"],"field_security":[{"grant":["*"],"except":["card"]}]}`
		onlySome   = `{"names":["$IX-lo*"],"privileges":["read","view_index_metadata"]}`
		logs       = "$IX-logs"
	)
	m := newMigration(t, between(opensearch.ES7, opensearch.ES7).clusters(t))
	expand := strings.NewReplacer(`"$IX"`, `"`+m.index+`-logs"`, "$IX", m.index).Replace
	for _, side := range []*dialectSide{m.source, m.target} {
		side.create(t, expand(logs), `"number_of_shards":1`, "", `{}`)
		loadDocs(t, side.Server, expand(logs), "", []docs.Doc{{ID: "both", Source: `{}`}})
	}
	loadDocs(t, m.target.Server, expand(logs), "", []docs.Doc{{ID: "extra", Source: `{}`}})
	for _, c := range []struct {
		name, path, answer, index, notCompared string
		status, deletes                        int
	}{
		{"no plugin", "", "", logs, "", 200, 1},
		{"superuser", privileges, grants(everything + "," + someDocs), logs, "", 200, 1},
		{"wider wildcard", privileges, grants(onlySome), "$IX-l*", "any index that the source hides", 200, 1},
		{"narrower wildcard", privileges, grants(onlySome), logs + "*", "", 200, 1},
		{"some documents", privileges, grants(someDocs), logs, "1 index's documents that an account may not see ($IX-logs)", 200, 0},
		{"some fields", privileges, grants(someFields), logs, "1 index's fields that an account may not see ($IX-logs)", 200, 1},
		{"API key", privileges, `{"error":"Cannot retrieve privileges for API keys with assigned role descriptors"}`, logs, "whatever the source hides", 400, 1},
		{"all_access", authInfo, `{"roles":["own_index","all_access"]}`, logs, "", 200, 1},
		{"another role", authInfo, `{"roles":["all_access","sales"]}`, logs, "whatever the source hides", 200, 1},
	} {
		secured := answering(t, m.source.Server, c.path, c.status, expand(c.answer))
		got := m.expectSaid(t, `esdump -u reader -p secret "`+secured+"/"+c.index+`" "$TARGET"`, 0)
		_, notCompared, _ := strings.Cut(got.Stderr, "not compared: definitions (--schema), ")
		asWanted := strings.HasPrefix(notCompared, expand(c.notCompared)) && (c.notCompared == "") == (notCompared == "")
		if !asWanted || strings.Count(got.Stdout, `"delete"`) != c.deletes {
			t.Errorf("%s: want %d deletes and %q, got %v", c.name, c.deletes, c.notCompared, got)
		}
	}
}

func TestAnOldReleaseTellsOnlyAnAccountsRoles(t *testing.T) {
	t.Parallel()
	const path = "/_xpack/security/_authenticate"
	node := sharedNode(t, opensearch.ES5)
	m := newMigration(t, clusterPair{node, node})
	m.source.create(t, m.index, `"number_of_shards":1`, "event", `{}`)
	for source, warned := range map[string]bool{
		node.URL: false,
		answering(t, node, path, http.StatusOK, `{"roles":["sales","superuser"]}`): false,
		answering(t, node, path, http.StatusOK, `{"roles":["sales"]}`):             true,
	} {
		got := m.expectSaid(t, "esdump -u reader -p secret "+source+"/$IX", 0)
		if strings.Contains(got.Stderr, "whatever the source hides") != warned {
			t.Errorf("want a warning: %t, got %v", warned, got)
		}
	}
}

func TestAnAnonymousClientThatSeesOnlyAPartIsNamed(t *testing.T) {
	t.Parallel()
	node := sharedNode(t, opensearch.ES7)
	m := newMigration(t, clusterPair{node, node})
	m.source.create(t, m.index, `"number_of_shards":1`, "", `{}`)
	for status, warned := range map[int]bool{http.StatusOK: true, http.StatusForbidden: false, http.StatusInternalServerError: false} {
		secured := answering(t, node, "/_security/user/_privileges", status, `{"indices":[{"names":["`+m.index+`"],"privileges":["all"]}]}`)
		got := m.expectSaid(t, `esdump --index-pattern "^$IX" `+secured, 0)
		if strings.Contains(got.Stderr, "the source hides") != warned {
			t.Errorf("status %d: want a warning: %t, got %v", status, warned, got)
		}
	}
}
