package rowdiff

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// paddedRows returns equal values under text keys of some width, with room between them.
func paddedRows(count, width int) (rows map[string]string, id func(int) string) {
	id = func(n int) string { return fmt.Sprintf("%0*d", width, n) }
	rows = map[string]string{}
	for n := range count {
		rows[id(n)] = "v"
	}
	return rows, id
}

func TestPiecesFindExactlyThePlantedDifferences(t *testing.T) {
	const count = 24_000
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		inSource, id := paddedRows(count, 6+int(seed))
		inTarget, want := maps.Clone(inSource), &results{}
		changed, missing, extra := id(2000+random.IntN(9000)), id(11_000+random.IntN(9000)), id(count+1)
		inTarget[changed], inTarget[extra] = "old", "v"
		delete(inTarget, missing)
		want.records = []string{"update " + changed + "=v", "create " + missing + "=v", "delete " + extra}

		c := trial{source: textTable(inSource, strings.Compare), target: textTable(inTarget, strings.Compare)}
		got := c.run(t)
		if got.sorted() != want.sorted() || got.scanned != count {
			t.Errorf("seed %d: scanned %d rows:\n got %s\nwant %s", seed, got.scanned, got.sorted(), want.sorted())
		}
		if sampled, listed := c.source.sampleQueries.Load(), c.source.listedRows.Load(); sampled == 0 || listed > count/4 {
			t.Errorf("seed %d: sampled %d times, and listed %d rows", seed, sampled, listed)
		}
	}
}

func TestAPieceThatTheTargetCrowdsIsSplitFurther(t *testing.T) {
	// With such long keys a list holds about 2,000 rows.
	inSource, id := paddedRows(5000, 1000)
	inTarget := maps.Clone(inSource)
	const crowd = 2500
	for n := range crowd {
		inTarget[fmt.Sprintf("%s-%d", id(3000), n)] = "v"
	}
	c := trial{source: textTable(inSource, strings.Compare), target: textTable(inTarget, strings.Compare), only: "create"}
	got := c.run(t)
	if len(got.records) > 0 || got.scanned != len(inSource) || c.source.sampleQueries.Load() == 0 {
		t.Errorf("scanned %d rows, sampled %d times, and found %d", got.scanned, c.source.sampleQueries.Load(), len(got.records))
	}
	if longest := slices.Max(c.target.listLengths); longest >= crowd {
		t.Errorf("listed %d rows at a time", longest)
	}
}
