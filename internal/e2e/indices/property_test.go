package indices

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// An indexRound is one seed's documents, with the source's loaded into $IX.
type indexRound struct {
	*rand.Rand
	*harness.Workspace
	docs.Pair
	clusters clusterPair
	index    string
}

// forEachIndexRound takes its seeds as forEachRound does.
func forEachIndexRound(t *testing.T, rounds int, test func(*testing.T, *indexRound)) {
	first, err := strconv.Atoi(cmp.Or(os.Getenv("SYNCPIPE_TEST_SEED"), "1"))
	harness.Must(t, err)
	rounds, err = strconv.Atoi(cmp.Or(os.Getenv("SYNCPIPE_TEST_ROUNDS"), strconv.Itoa(rounds)))
	harness.Must(t, err)
	forEachDirection(t, func(t *testing.T, clusters clusterPair) {
		stream := crc32.ChecksumIEEE([]byte(t.Name()))
		for seed := first; seed < first+rounds; seed++ {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(seed), uint64(stream)))
				r := &indexRound{random, harness.NewWorkspace(t, lab.Self()), docs.Random(random, 800, 9), clusters, clusters.newPrefix(t)}
				useClusters(r.Workspace, clusters)
				r.Env = append(r.Env, "IX="+r.index)
				r.load(t, clusters.source, r.Source)
				test(t, r)
			})
		}
	})
}

func (r *indexRound) oneOf(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r *indexRound) load(t *testing.T, server *opensearch.Server, all []docs.Doc) {
	t.Helper()
	shards := r.oneOf("1", "2", "3", "5")
	t.Logf("%d documents in %s shards", len(all), shards)
	sendTo(t, server, http.MethodPut, r.index,
		`{"settings":{"number_of_shards":`+shards+`,"number_of_replicas":0},"mappings":{"properties":{`+docs.Properties+`}}}`)
	loadDocs(t, server, r.index, "", all)
}

func (r *indexRound) readingFlags() string {
	return r.oneOf("", " --slices 1", " --slices 2", " --slices 7") + r.oneOf("", " --scroll-size 23", " --scroll-size 200") +
		r.oneOf("", " -j 1", " -j 7") + r.oneOf("", " --buffer 1", " --buffer 5000") + r.oneOf("", "", " --compress")
}

func (r *indexRound) repairer() string {
	return ` | batch -n ` + r.oneOf("1000", "37") + ` | apply es -j ` + r.oneOf("1", "4")
}

func TestRandomIndices(t *testing.T) {
	t.Parallel()
	forEachIndexRound(t, 3, func(t *testing.T, r *indexRound) {
		r.load(t, r.clusters.target, r.Target)
		const finder, spilling = `esdump "$SOURCE/$IX" "$TARGET"`, " --memory 1KiB"
		// Without a place for temporary files, one that spills fails and one that doesn't succeeds.
		const nowhere = "TMPDIR=missing "
		if got := r.Try(t, nowhere+finder+spilling); got.Status != 2 || !strings.Contains(got.Stderr, "missing") {
			t.Fatalf("the join did not spill: %v", got)
		}
		for _, line := range []string{nowhere + finder + r.readingFlags(), finder + spilling + r.readingFlags()} {
			expectPlantedDocs(t, line, r.Run(t, line), r.index, r.Differences)
		}
		line := finder + " " + onlyWarnings + r.oneOf("", spilling) + r.readingFlags()
		expectPlantedDocs(t, line, r.Run(t, line), r.index, atLevel(r.Differences, "warn"))

		// Applying a record twice does no harm.
		r.Run(t, finder+r.oneOf("", spilling)+r.readingFlags()+` | tee records`+r.repairer()+` --delete "$TARGET"`)
		expectEqualIndices(t, r.Workspace, r.clusters, r.index, r.index, r.oneOf("", spilling))
		r.Run(t, `sort records`+r.repairer()+` --delete "$TARGET"`)
		expectEqualIndices(t, r.Workspace, r.clusters, r.index, r.index, r.readingFlags())
	})
}

func TestRandomIndicesAreRestored(t *testing.T) {
	t.Parallel()
	forEachIndexRound(t, 2, func(t *testing.T, r *indexRound) {
		r.Run(t, `esdump --definition "$SOURCE/$IX"`+r.oneOf("", " -z")+r.readingFlags()+` > dump`)
		r.Run(t, `cat dump`+r.repairer()+` --create "$TARGET/$IX-copy"`)
		expectStored(t, r.clusters.target, r.index+"-copy", r.Source)
		expectEqualIndices(t, r.Workspace, r.clusters, r.index, r.index+"-copy", r.readingFlags())
	})
}
