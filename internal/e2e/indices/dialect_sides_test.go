package indices

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/opensearch"
)

// A dialectSide is a shared node, addressed in its own version's words.
type dialectSide struct {
	*opensearch.Server
}

// A migration has $SOURCE, $TARGET, and in $IX the name of an index that neither has yet.
type migration struct {
	*harness.Workspace
	source, target *dialectSide
	index          string
}

func newMigration(t *testing.T, pair clusterPair) *migration {
	t.Helper()
	m := &migration{harness.NewWorkspace(t, lab.Self()), &dialectSide{pair.source}, &dialectSide{pair.target}, pair.newPrefix(t)}
	useClusters(m.Workspace, pair)
	m.Env = append(m.Env, "IX="+m.index)
	return m
}

// forEachMigration runs test from each source to each target.
func forEachMigration(t *testing.T, sources, targets []opensearch.Version, test func(*testing.T, *migration)) {
	for _, from := range sources {
		for _, to := range targets {
			runMigration(t, between(from, to), test)
		}
	}
}

func runMigration(t *testing.T, d direction, test func(*testing.T, *migration)) {
	t.Run(string(d), func(t *testing.T) {
		t.Parallel()
		test(t, newMigration(t, d.clusters(t)))
	})
}

// oneOfEach leaves out the versions that speak as a neighbour does.
var oneOfEach = []opensearch.Version{opensearch.ES5, opensearch.ES6, opensearch.ES7, opensearch.ES9, opensearch.V3}

func (m *migration) clusters() clusterPair { return clusterPair{m.source.Server, m.target.Server} }

func (s *dialectSide) since(number string) bool {
	return s.Release().Since(number)
}

// typeOr returns "" where documents have no type.
func (s *dialectSide) typeOr(docType string) string {
	if s.since("7") {
		return ""
	}
	return docType
}

// create puts the mapping under the type where the version wants that.
func (s *dialectSide) create(t *testing.T, index, settings, docType, mapping string) {
	t.Helper()
	if s.typeOr(docType) != "" {
		mapping = `{"` + docType + `":` + mapping + `}`
	}
	sendTo(t, s.Server, http.MethodPut, index, `{"settings":{"number_of_replicas":0,`+settings+`},"mappings":`+mapping+`}`)
}

// expectDefinition takes pairs of a path, as "mappings/properties/a/type", and the
// JSON that is there, or "" for none. The level of an only type is left out.
func (s *dialectSide) expectDefinition(t *testing.T, index string, pathsAndValues ...string) {
	t.Helper()
	answer := sendTo(t, s.Server, http.MethodGet, index, "")
	for pair := range slices.Chunk(pathsAndValues, 2) {
		at := json.RawMessage(answer)
		for step := range strings.SplitSeq(index+"/"+pair[0], "/") {
			members := membersOf(at)
			if at = members[step]; step == "mappings" && !s.since("7") && len(membersOf(at)) == 1 {
				for _, only := range membersOf(at) {
					at = only
				}
			}
		}
		if byValue(at) != byValue([]byte(pair[1])) {
			t.Errorf("%s on %s is %s, want %s", pair[0], s.Release(), at, pair[1])
		}
	}
}

func membersOf(object json.RawMessage) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &members) // what is no object has none
	return members
}

const (
	restoring = `esdump --definition "$SOURCE/$IX" | batch -n 1000 | apply es --create "$TARGET"`
	repairing = `esdump "$SOURCE/$IX" "$TARGET" | batch -n 1000 | apply es --create --delete "$TARGET"`
)

// expectSaid runs a line, which must exit so, and say each of these on stderr.
func (m *migration) expectSaid(t *testing.T, line string, status int, said ...string) harness.Outcome {
	t.Helper()
	got := m.Try(t, line)
	if got.Status != status || slices.ContainsFunc(said, func(text string) bool { return !strings.Contains(got.Stderr, text) }) {
		t.Fatalf("%s: want status %d and %q, got %v", line, status, said, got)
	}
	return got
}

func (m *migration) expectEqual(t *testing.T) {
	t.Helper()
	expectEqualIndices(t, m.Workspace, m.clusters(), m.index, m.index, "")
}
