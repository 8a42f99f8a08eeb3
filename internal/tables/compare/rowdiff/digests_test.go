package rowdiff

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
)

// digestTrial has three differences among 30,000 rows. digestOf makes a table's way to hash a span.
func digestTrial(table func(map[string]string) *memoryTable, digestOf func(*memoryTable) func([]string) string) (c trial, want string) {
	rows := numberedRows(30_000, 1)
	c = trial{source: table(rows), target: table(maps.Clone(rows))}
	c.source.digest, c.target.digest = digestOf(c.source), digestOf(c.target)
	c.target.rows["20000"] = "old"
	delete(c.target.rows, "25000")
	delete(c.source.rows, "30000")
	return c, "create 25000=v, delete 30000, update 20000=v"
}

func joinedHashes(m *memoryTable) func([]string) string {
	return func(ids []string) string {
		var joined []byte
		for _, id := range ids {
			joined = fmt.Append(joined, m.hash(id), ",")
		}
		return string(joined)
	}
}

func binaryTextTable(rows map[string]string) *memoryTable { return textTable(rows, strings.Compare) }

// In synctest no time passes, so the size of the blocks doesn't depend on the machine.

func TestDigestsNarrowDownAFewDifferences(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, table := range []func(map[string]string) *memoryTable{integerTable, binaryTextTable} {
			c, want := digestTrial(table, joinedHashes)
			got := c.run(t)
			if got.sorted() != want || got.scanned != len(c.source.rows) {
				t.Errorf("scanned %d, got %s", got.scanned, got.sorted())
			}
			if digested, listed := c.source.digestedRows.Load(), c.source.listedRows.Load(); digested < 25_000 || listed > 15_000 {
				t.Errorf("digested %d rows and listed %d", digested, listed)
			}
		}
	})
}

func TestMissingDigestsProveNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, want := digestTrial(binaryTextTable, func(*memoryTable) func([]string) string {
			return func([]string) string { return "" }
		})
		if got := c.run(t).sorted(); got != want || c.source.digestedRows.Load() == 0 {
			t.Errorf("digested %d rows, got %s", c.source.digestedRows.Load(), got)
		}
	})
}

func TestAFullGapInTheTargetIsNotDigested(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := trial{source: integerTable(numberedRows(1500, 1)), target: integerTable(numberedRows(40_000, 1)), only: "update"}
		c.source.digest, c.target.digest = joinedHashes(c.source), joinedHashes(c.target)
		c.source.rows["39000"] = "new"
		if got := c.run(t).sorted(); got != "update 39000=new" || c.target.digestedRows.Load() > 0 {
			t.Errorf("digested %d rows, got %s", c.target.digestedRows.Load(), got)
		}
	})
}

func TestOnlyATableThatFitsTheFirstBlockIsSmall(t *testing.T) {
	for _, c := range []struct {
		inSource, inTarget int
		want               bool
	}{{0, 0, true}, {10, 10, true}, {9, 10, false}, {10, 11, false}, {11, 11, false}, {11, 12, false}} {
		table, options, _ := trial{source: integerTable(numberedRows(c.inSource, 1)), target: integerTable(numberedRows(c.inTarget, 1)), blockSize: 10}.setUp()
		rows, got, err := SmallAndEqual(t.Context(), table, options)
		if err != nil || got != c.want || got && rows != c.inSource {
			t.Errorf("%+v: got %t with %d rows, error %v", c, got, rows, err)
		}
	}
}
