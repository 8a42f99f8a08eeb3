package rowdiff

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"syncpipe/internal/tables"
)

// numberedRows returns equal values under the keys step, 2*step and so on.
func numberedRows(count, step int) map[string]string {
	rows := map[string]string{}
	for n := 1; n <= count; n++ {
		rows[strconv.Itoa(n*step)] = "v"
	}
	return rows
}

func TestExactlyThePlantedDifferencesAreFound(t *testing.T) {
	backwards := func(a, b string) int { return strings.Compare(b, a) }
	for seed := range uint64(90) {
		random := rand.New(rand.NewPCG(seed, 0))
		inSource, inTarget, want := map[string]string{}, map[string]string{}, &results{}
		differOneIn := []int{1, 10, 200}[random.IntN(3)]
		step := []int{1, 2, 1000}[random.IntN(3)]
		for n := range random.IntN(300) {
			id := strconv.Itoa((n - 50) * step)
			inSource[id], inTarget[id] = "v", "v"
			switch random.IntN(3 * differOneIn) {
			case 0:
				delete(inTarget, id)
				want.records = append(want.records, "create "+id+"=v")
			case 1:
				inTarget[id] = "old"
				want.records = append(want.records, "update "+id+"=v")
			case 2:
				delete(inSource, id)
				want.records = append(want.records, "delete "+id)
			}
		}
		c := []trial{
			{source: integerTable(inSource), target: integerTable(inTarget)},
			{source: textTable(inSource, strings.Compare), target: textTable(inTarget, strings.Compare)},
			{source: textTable(inSource, strings.Compare), target: textTable(inTarget, backwards), sortsDifferently: true},
		}[seed%3]
		c.blockSize = []int{0, 2, 7, 64}[random.IntN(4)]
		got := c.run(t)
		if got.sorted() != want.sorted() {
			t.Errorf("seed %d:\n got %s\nwant %s", seed, got.sorted(), want.sorted())
		}
		if got.scanned != len(inSource) || got.sawWrites || len(got.faults) > 0 {
			t.Errorf("seed %d: scanned %d of %d rows, saw writes %t, faults %v", seed, got.scanned, len(inSource), got.sawWrites, got.faults)
		}
	}
}

func TestOnlyTheNeighboursOfADifferenceAreListed(t *testing.T) {
	for _, step := range []int{1, 1000} {
		rows := numberedRows(4000, step)
		c := trial{source: integerTable(rows), target: integerTable(maps.Clone(rows)), blockSize: 1000}
		c.run(t)
		if listed := c.source.listedRows.Load(); listed > 0 {
			t.Errorf("step %d: listed %d rows of an equal table", step, listed)
		}
		c.target.rows[strconv.Itoa(2500*step)] = "old"
		c.run(t)
		if listed, fetched := c.source.listedRows.Load(), c.source.fetchedRows.Load(); listed > 100 || fetched != 1 {
			t.Errorf("step %d: listed %d rows and fetched %d, for one difference", step, listed, fetched)
		}
	}
}

func TestDenseKeysAreCutWithoutAskingTheServer(t *testing.T) {
	rows := numberedRows(2000, 1)
	c := trial{source: integerTable(rows), target: integerTable(rows), blockSize: 50}
	c.run(t)
	if asked := c.source.boundQueries.Load(); asked > 5 {
		t.Errorf("asked for %d bounds of 40 blocks", asked)
	}
}

func TestAGapAfterDenseKeysIsNotWalked(t *testing.T) {
	rows := numberedRows(100, 1)
	rows["1000000000000"] = "v"
	got := trial{source: integerTable(rows), target: integerTable(numberedRows(100, 1)), blockSize: 1}.run(t)
	if got.sorted() != "create 1000000000000=v" {
		t.Errorf("got %s", got.sorted())
	}
}

func TestACopyComesInTheOrderOfTheKeys(t *testing.T) {
	table, options, out := trial{source: integerTable(numberedRows(200, 1)), target: integerTable(nil)}.setUp()
	if err := CopyAll(t.Context(), table, options, out); err != nil {
		t.Fatal(err)
	}
	var want []string
	for n := 1; n <= 200; n++ {
		want = append(want, "create "+strconv.Itoa(n)+"=v")
	}
	if !slices.Equal(out.records, want) || out.scanned != 200 {
		t.Errorf("scanned %d, got %v", out.scanned, out.records)
	}
}

func TestDifferingBucketsAreGroupedBySize(t *testing.T) {
	sums := [2][]tables.Checksum{
		{{Rows: 5, XOR: 1}, {Rows: 5, XOR: 2}, {}, {Rows: 5, XOR: 4}, {Rows: 2}},
		{{Rows: 5, XOR: 1}, {Rows: 5, XOR: 9}, {Rows: 4, XOR: 3}, {Rows: 5, XOR: 5}, {}}, // the last differs in its count alone
	}
	got := differingBuckets(sums, 10)
	if want := [][]int{{1, 2}, {3, 4}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
