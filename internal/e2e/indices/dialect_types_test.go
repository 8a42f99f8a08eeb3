package indices

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

var (
	onlyFive  = []opensearch.Version{opensearch.ES5}
	afterFive = []opensearch.Version{opensearch.ES6, opensearch.ES7, opensearch.V3}
)

// typedDoc returns the lines for _bulk. more are further keys of the action.
func typedDoc(docType, id, more, source string) string {
	return fmt.Sprintf("{\"index\":{\"_type\":%q,\"_id\":%q%s}}\n%s\n", docType, id, more, source)
}

func (s *dialectSide) createTypes(t *testing.T, index string, shards int, types string, lines ...string) {
	t.Helper()
	sendTo(t, s.Server, http.MethodPut, index, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0},"mappings":{%s}}`, shards, types))
	sendBulk(t, s.Server, index, strings.Join(lines, ""))
}

// typedHits reads a small index, with the types and parents that readStored leaves out.
func (s *dialectSide) typedHits(t *testing.T, index string) (hits []string) {
	t.Helper()
	sendTo(t, s.Server, http.MethodPost, index+"/_refresh", "")
	var page struct {
		Hits struct{ Hits []map[string]json.RawMessage }
	}
	harness.Must(t, json.Unmarshal(sendTo(t, s.Server, http.MethodPost, index+"/_search", `{"size":100}`), &page))
	for _, hit := range page.Hits.Hits {
		hits = append(hits, fmt.Sprintf("%s %s routing %s parent %s %s", hit["_type"], hit["_id"], hit["_routing"], hit["_parent"], hit["_source"]))
	}
	return hits
}

const twoTypes = `"user":{"properties":{"name":{"type":"keyword"}}},"post":{"properties":{"title":{"type":"text"}}}`

func TestDialectTypesAreMerged(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, afterFive, func(t *testing.T, m *migration) {
		m.source.createTypes(t, m.index, 2, twoTypes, typedDoc("user", "u1", "", `{"name":"a"}`), typedDoc("post", "p1", "", `{"title":"b"}`))
		m.expectSaid(t, repairing, 0, "post, user are merged")
		m.target.expectDefinition(t, m.index, "mappings/properties", `{"name":{"type":"keyword"},"title":{"type":"text"}}`)
		m.expectEqual(t)
	})
}

// Elasticsearch 6 makes no index with several types, but it opens those that 5 has made.
func TestDialectTypesAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	harness.SkipOn(t, cmp.Or(opensearch.ES5.Installed(), opensearch.ES6.Installed()))
	node, err := opensearch.Start(context.Background(), opensearch.ES5, opensearch.Options{})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, node.Close()) })
	m := newMigration(t, clusterPair{node, sharedNode(t, opensearch.ES7)})
	m.source.createTypes(t, m.index, 2, twoTypes, typedDoc("user", "u1", "", `{"name":"a"}`), typedDoc("post", "p1", "", `{"title":"b"}`))
	m.Run(t, repairing)

	harness.Must(t, node.Upgrade(context.Background(), opensearch.ES6))
	useClusters(m.Workspace, m.clusters())
	sendBulk(t, node, m.index, typedDoc("post", "p1", "", `{"title":"c"}`)+typedDoc("user", "u2", "", `{"name":"d"}`)+
		`{"delete":{"_type":"user","_id":"u1"}}`+"\n")
	m.expectSaid(t, repairing, 0, "0 same, 1 missing, 1 changed, 1 extra")
	m.expectEqual(t)
}

func TestDialectSharedIDIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, afterFive, func(t *testing.T, m *migration) {
		first := []docs.Doc{{ID: "1", Source: `{"name":"a"}`}}
		m.source.createTypes(t, m.index, 1, twoTypes, typedDoc("user", "1", "", first[0].Source))
		m.Run(t, restoring)

		for _, rival := range []string{
			typedDoc("post", "1", "", `{"title":"b"}`),
			typedDoc("post", "1", "", first[0].Source),
			typedDoc("post", "1", `,"routing":"r"`, `{"title":"b"}`),
		} {
			sendBulk(t, m.source.Server, m.index, rival)
			for _, line := range []string{repairing, restoring, restoring + " -j 1 --delete"} {
				m.expectSaid(t, line, 2, `"1"`)
				expectStored(t, m.target.Server, m.index, first)
			}
			// An empty target has nothing to protect, but must not seem complete.
			m.expectSaid(t, `esdump --definition "$SOURCE/$IX" | batch -n 1000 | apply es --create "$TARGET/$IX-$RANDOM$RANDOM"`, 2, `"1"`)
		}
	})
}

func TestDialectTypesStayApartInFive(t *testing.T) {
	t.Parallel()
	m := newMigration(t, between(opensearch.ES5, opensearch.ES5).clusters(t))
	m.source.createTypes(t, m.index, 2, twoTypes, typedDoc("user", "1", "", `{"name":"a"}`), typedDoc("post", "1", "", `{"title":"b"}`),
		typedDoc("user", "2", "", `{}`), typedDoc("post", "2", "", `{}`), typedDoc("user", "3", "", `{}`))
	m.Run(t, restoring)
	harness.ExpectSameLines(t, "the copy", m.target.typedHits(t, m.index), m.source.typedHits(t, m.index))

	sendBulk(t, m.target.Server, m.index, typedDoc("post", "1", "", `{"name":"a"}`)+typedDoc("post", "3", "", `{}`)+
		typedDoc("stray", "1", "", `{}`)+`{"delete":{"_type":"user","_id":"2"}}`+"\n")
	m.expectSaid(t, repairing, 0, "3 same, 1 missing, 1 changed, 2 extra")
	harness.ExpectSameLines(t, "the repair", m.target.typedHits(t, m.index), m.source.typedHits(t, m.index))
	m.expectEqual(t)
}

func TestDialectParents(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, oneOfEach, func(t *testing.T, m *migration) {
		expectCopied := func() {
			t.Helper()
			if m.expectEqual(t); !m.target.since("6") {
				harness.ExpectSameLines(t, "the target", m.target.typedHits(t, m.index), m.source.typedHits(t, m.index))
			}
		}
		m.source.createTypes(t, m.index, 3, `"question":{},"answer":{"_parent":{"type":"question"}},"vote":{"_parent":{"type":"answer"}}`,
			typedDoc("question", "q1", "", `{}`), typedDoc("question", "q2", "", `{}`),
			typedDoc("answer", "a1", `,"parent":"q1"`, `{"n":1}`), typedDoc("answer", "a2", `,"parent":"q1"`, `{"n":2}`),
			typedDoc("answer", "a3", `,"parent":"q1"`, `{"n":3}`), typedDoc("vote", "v1", `,"parent":"a1","routing":"q1"`, `{}`))
		if got := m.expectSaid(t, restoring, 0); strings.Contains(got.Stderr, "_parent") != m.target.since("6") {
			t.Errorf("_parent must be named if, and only if, it is lost: %s", got.Stderr)
		}
		expectCopied()

		gone := func(id string) string { return `{"delete":{"_type":"answer","_id":"` + id + `","parent":"q1"}}` + "\n" }
		sendBulk(t, m.source.Server, m.index, gone("a2")+gone("a3")+typedDoc("answer", "a3", `,"parent":"q2"`, `{"n":3}`)+
			typedDoc("answer", "a1", `,"parent":"q1"`, `{"n":11}`))
		m.expectSaid(t, repairing, 0, "0 missing, 2 changed, 1 extra")
		expectCopied()

		// A grandchild can change its parent and keep its routing.
		sendBulk(t, m.source.Server, m.index, typedDoc("vote", "v1", `,"parent":"a9","routing":"q1"`, `{}`))
		m.Run(t, repairing)
		expectCopied()
	})
}

// Of the builds of Elasticsearch at hand, only 6.0 has the module for joins.
func TestDialectJoinFields(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, m *migration) {
		m.source.create(t, m.index, `"number_of_shards":3`, "doc", `{"properties":{"tie":{"type":"join","relations":{"question":"answer"}}}}`)
		all := []docs.Doc{{ID: "q", Source: `{"tie":"question"}`}, {ID: "a", Routing: "q", Source: `{"tie":{"name":"answer","parent":"q"}}`}}
		loadDocs(t, m.source.Server, m.index, m.source.typeOr("doc"), all)
		m.Run(t, repairing)
		m.target.expectDefinition(t, m.index, "mappings/properties/tie/relations", `{"question":"answer"}`)
		expectStored(t, m.target.Server, m.index, all)
	}
	runMigration(t, between(opensearch.ES60, opensearch.V3), test)
	runMigration(t, between(opensearch.V3, opensearch.ES60), test)
}

// Elasticsearch 5 takes a document with one name twice, and no later version does.
func TestDialectRepeatedNames(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, []opensearch.Version{opensearch.ES5, opensearch.ES6, opensearch.V3}, func(t *testing.T, m *migration) {
		all := []docs.Doc{{ID: "once", Source: `{"n":1}`}, {ID: "twice", Source: `{"n":1,"n":2}`}}
		m.source.create(t, m.index, `"number_of_shards":1`, "event", `{}`)
		loadDocs(t, m.source.Server, m.index, "event", all)
		if m.target.since("6") {
			m.expectSaid(t, restoring, 2, `"twice"`)
			all = all[:1]
		} else {
			m.Run(t, restoring)
		}
		expectStored(t, m.target.Server, m.index, all)
	})
}
