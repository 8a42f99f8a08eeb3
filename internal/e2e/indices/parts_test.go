package indices

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/opensearch"
)

func TestPartsOfRandomIndices(t *testing.T) {
	t.Parallel()
	clusters := forward.clusters(t)
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		w, prefix := harness.NewWorkspace(t, lab.Self()), clusters.newPrefix(t)
		useClusters(w, clusters)
		w.Env = append(w.Env, "IX="+prefix)
		var names []string
		for _, name := range []string{"a", "a-", "a.1", "a+b", "a%2f", "b", "é", "~"} {
			names = append(names, prefix+name)
		}
		random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
		fill := func(server *opensearch.Server, names []string) {
			for _, name := range names {
				sendTo(t, server, http.MethodPut, url.PathEscape(name), `{"settings":{"number_of_replicas":0}}`)
				for _, id := range random.Perm(6)[:1+random.IntN(5)] {
					sendTo(t, server, http.MethodPut, url.PathEscape(name)+"/_doc/"+"012345"[id:id+1], `{"n":`+"01"[random.IntN(2):][:1]+"}")
				}
			}
		}
		fill(clusters.source, names[:4])
		j := w.Split(t, 3+int(seed), `esdump "$@" --index-pattern "^$IX" "$SOURCE" "$TARGET"`)

		// One index goes and three come; the target has some of each, and one of its own.
		sendTo(t, clusters.source, http.MethodDelete, url.PathEscape(names[0]), "")
		fill(clusters.source, names[4:7])
		fill(clusters.target, []string{names[0], names[1], names[2], names[4]})
		j.ExpectCover(t, "new indices")

		random.Shuffle(len(j.Parts), func(a, b int) { j.Parts[a], j.Parts[b] = j.Parts[b], j.Parts[a] })
		if failures := j.Repair(t, `apply es --create --delete "$TARGET"`, 2, 0); failures != "" {
			t.Fatalf("seed %d: %s", seed, failures)
		}
		for _, name := range names[1:7] {
			difference, err := clusters.firstDifference(name, name)
			if harness.Must(t, err); difference != "" {
				t.Errorf("seed %d: %s: %s", seed, name, difference)
			}
		}
	}
}
