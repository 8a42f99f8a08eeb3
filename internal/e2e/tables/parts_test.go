package tables

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/rows"
)

func (r *round) reloadSource(t *testing.T) {
	t.Helper()
	for _, p := range r.tables {
		r.exec(t, rows.Source, "DROP TABLE IF EXISTS "+backticked(p.Name))
		r.exec(t, rows.Source, p.Script(rows.Source)...)
	}
}

// splitThinned splits while the source lacks some of its rows, and then gives them back.
func (r *round) splitThinned(t *testing.T) harness.SplitJob {
	t.Helper()
	for _, p := range r.tables {
		name := backticked(p.Name)
		r.exec(t, rows.Source, fmt.Sprintf("DELETE FROM %s WHERE RAND(%d)<0.3", name, r.IntN(1000)), "ANALYZE TABLE "+name)
	}
	r.chooseFinder(t, r.database+".*")
	j := r.Split(t, 2+r.IntN(5), r.finder+` "$@"`)
	t.Log(j.Parts)
	r.reloadSource(t)
	r.Shuffle(len(j.Parts), func(a, b int) { j.Parts[a], j.Parts[b] = j.Parts[b], j.Parts[a] })
	return j
}

// repairInParts lets parts fail for good only on a unique value that they pass
// between them, or on rows that wait for such a one. A whole run mends those.
func (r *round) repairInParts(t *testing.T, j harness.SplitJob) {
	t.Helper()
	const apply = `apply mysql --create --delete "$TARGET"`
	if failures := j.Repair(t, apply, 1+r.IntN(4), len(j.Parts)); failures != "" {
		if !slices.ContainsFunc([]string{"Duplicate entry", "foreign key", "refer"}, func(s string) bool { return strings.Contains(failures, s) }) {
			t.Fatalf("parts keep failing: %s", failures)
		}
		t.Logf("a whole run is needed: %s", failures)
		r.Succeeds(t, r.finder+" | batch -n 1000 | "+apply)
	}
	r.expectEqual(t, "the parts")
}

func TestPartsOfRandomTables(t *testing.T) {
	t.Parallel()
	forEachRound(t, 4, func(t *testing.T, r *round) {
		p := rows.Random(r.Rand, r.flavours())
		r.load(t, p)
		j := r.splitThinned(t)
		j.ExpectCover(t, "new rows")
		r.repairInParts(t, j)

		// In these two, each bound is itself a difference.
		r.exec(t, rows.Source, "DELETE FROM "+backticked(p.Name))
		j.ExpectCover(t, "emptying the source")
		r.reloadSource(t)
		r.exec(t, rows.Target, "DROP TABLE "+backticked(p.Name))
		j.ExpectCover(t, "dropping the target")
		r.repairInParts(t, j)
	})
}

func TestPartsOfRandomRelatedTables(t *testing.T) {
	t.Parallel()
	forEachRound(t, 2, func(t *testing.T, r *round) {
		all := rows.Related(r.Rand)
		r.load(t, all...)
		// The last is made only after the split.
		r.tables = all[:len(all)-1]
		r.exec(t, rows.Source, "DROP TABLE "+backticked(all[len(all)-1].Name))
		j := r.splitThinned(t)
		r.tables = all
		r.reloadSource(t)
		j.ExpectCover(t, "new rows and a new table")
		r.repairInParts(t, j)
	})
}
