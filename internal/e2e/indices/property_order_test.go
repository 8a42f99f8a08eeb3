package indices

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/docs"
)

// A shardedID is where a server keeps a document: each shard holds an id once.
type shardedID struct {
	id    string
	shard int
}

// An indexModel is an index to which records are applied one by one.
type indexModel struct {
	// shards gives the shard of each routing. An id is the routing of a document that has none.
	shards map[string]int
	docs   map[shardedID]docs.Doc
}

func (m *indexModel) place(id, routing string) shardedID {
	if routing == "" {
		routing = id
	}
	return shardedID{id, m.shards[routing]}
}

func (m *indexModel) remove(id, routing string) {
	if at := m.place(id, routing); m.docs[at].Routing == routing {
		delete(m.docs, at)
	}
}

// write reports false, and does nothing, if a document with a third routing is in the way.
func (m *indexModel) write(d docs.Doc, oldRouting string) bool {
	at := m.place(d.ID, d.Routing)
	if there, taken := m.docs[at]; taken && there.Routing != d.Routing && there.Routing != oldRouting {
		return false
	}
	m.remove(d.ID, oldRouting)
	m.docs[at] = d
	return true
}

// randomStream returns records in batches of random length, each of which can be applied in its turn.
// With moves, some have an old_routing.
func (m *indexModel) randomStream(r *rand.Rand, index string, ids, routings []string, moves bool) string {
	var stream strings.Builder
	for n := range 100 {
		d := docs.Doc{ID: ids[r.IntN(len(ids))], Routing: routings[r.IntN(len(routings))], Source: fmt.Sprintf(`{"n":%d}`, n)}
		op, oldRouting, more := [...]string{"create", "update", "update", "delete"}[r.IntN(4)], d.Routing, `,"source":`+d.Source
		if moves && op == "update" && r.IntN(2) == 0 {
			oldRouting = routings[r.IntN(len(routings))]
			more += fmt.Sprintf(`,"old_routing":%q`, oldRouting)
		}
		if op == "delete" {
			m.remove(d.ID, d.Routing)
			more = ""
		} else if !m.write(d, oldRouting) {
			continue
		}
		fmt.Fprintf(&stream, `{"kind":"doc","op":%q,"index":%q,"id":%q,"routing":%q%s}`+"\n", op, index, d.ID, d.Routing, more)
		if r.IntN(12) == 0 {
			stream.WriteString("\n")
		}
	}
	return stream.String()
}

func (r *indexRound) newModel(t *testing.T, index string, routings []string) *indexModel {
	t.Helper()
	sendTo(t, r.clusters.target, http.MethodPut, index, `{"settings":{"number_of_replicas":0,"translog.durability":"async","number_of_shards":`+r.oneOf("2", "3")+`}}`)
	m := &indexModel{shards: map[string]int{}, docs: map[shardedID]docs.Doc{}}
	for _, routing := range routings {
		var answer struct{ Shards [][]struct{ Shard int } }
		harness.Must(t, json.Unmarshal(sendTo(t, r.clusters.target, http.MethodGet, index+"/_search_shards?routing="+routing, ""), &answer))
		m.shards[routing] = answer.Shards[0][0].Shard
	}
	return m
}

func TestRandomStreamsOfDocumentsEndAsIfAppliedOneByOne(t *testing.T) {
	t.Parallel()
	forEachIndexRound(t, 1, func(t *testing.T, r *indexRound) {
		// Under a limit, and under --delete-after, removals are held while later records go by.
		for i, flags := range []string{"--delete", "--delete --max-delete 1000", "--delete-after"} {
			index, ids := fmt.Sprint(r.index, "-", i), []string{}
			for id := range 8 {
				ids = append(ids, fmt.Sprint("d", id))
			}
			model := r.newModel(t, index, append([]string{"a", "b", "c"}, ids...))
			// A move whose old copy waits for --delete-after fails if its document is named again.
			stream := model.randomStream(r.Rand, index, ids, []string{"", "a", "b", "c"}, flags != "--delete-after")
			harness.Must(t, os.WriteFile(r.At("stream"), []byte(stream), 0o644))
			t.Log("apply es", flags)
			r.Run(t, `apply es -j 8 `+flags+` "$TARGET" < stream`)
			var want []docs.Doc
			for _, d := range model.docs {
				want = append(want, d)
			}
			expectStored(t, r.clusters.target, index, want)
		}
	})
}
