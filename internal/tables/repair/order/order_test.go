package order

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"syncpipe/internal/spill"
)

// A row has a unique code, and may refer to the code of another. 0 is NULL.
type row struct{ code, parent int }

// A table holds rows by id. A change to the zero row is a delete.
type table map[int64]row

// A census counts, for each code, the rows that hold it and those that refer to it.
type census struct{ holders, referrers map[int]int64 }

func (t table) census() census {
	c := census{map[int]int64{}, map[int]int64{}}
	for _, r := range t {
		c.holders[r.code]++
		c.referrers[r.parent]++
	}
	return c
}

func (t table) valid() bool {
	c := t.census()
	for _, r := range t {
		if r.code != 0 && c.holders[r.code] > 1 || r.parent != 0 && c.holders[r.parent] == 0 {
			return false
		}
	}
	return true
}

func (c census) effects(before, after row) (effects []Effect) {
	add := func(action Action, code int, unique bool) {
		if code == 0 {
			return
		}
		e := Effect{Action: action, Value: spill.HashOf(fmt.Append(nil, unique, code)), Unique: unique, Holders: c.holders[code]}
		if !unique && action == GiveUp {
			e.Referrers = c.referrers[code]
		}
		effects = append(effects, e)
	}
	if before.code != after.code {
		for _, unique := range []bool{true, false} {
			add(GiveUp, before.code, unique)
			add(Take, after.code, unique)
		}
	}
	if before.parent != after.parent {
		add(StopReferring, before.parent, false)
		add(Refer, after.parent, false)
	}
	return effects
}

// plan has so little memory that all but the smallest cases go through files.
func plan(t *testing.T, rows, changes table) (placed []Placement, rejected []int64) {
	t.Helper()
	g, counts := New(1<<18), rows.census()
	defer g.Close()
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		g.Add(id, counts.effects(rows[id], changes[id]))
	}
	must(t, g.Reject())
	for p, err := range g.Sort() {
		must(t, err)
		placed = append(placed, p)
	}
	for id, err := range g.Rejected() {
		must(t, err)
		rejected = append(rejected, id)
	}
	if len(placed)+len(rejected) != len(changes) {
		t.Fatalf("of %d changes, %d are placed and %d rejected", len(changes), len(placed), len(rejected))
	}
	return placed, rejected
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSmallCases(t *testing.T) {
	for _, c := range []struct {
		name          string
		rows, changes table
		want          string // {id level cycle}, and the rejected ids
	}{
		{"parents come first", nil, table{1: {1, 2}, 2: {2, 3}, 3: {3, 0}, 4: {4, 3}}, "[{3 1 0} {2 2 0} {4 2 0} {1 3 0}] []"},
		{"children go first", table{1: {1, 0}, 2: {2, 1}}, table{1: {}, 2: {}}, "[{2 1 0} {1 2 0}] []"},
		{"a swap is a cycle", table{1: {1, 0}, 2: {2, 0}}, table{1: {2, 0}, 2: {1, 0}}, "[{1 1 1} {2 1 1}] []"},
		{"a row that refers to itself is a cycle", table{1: {1, 1}}, table{1: {}}, "[{1 1 1}] []"},
		{"a value passes on under its child", table{1: {1, 0}, 2: {2, 1}}, table{1: {}, 3: {1, 0}}, "[{1 1 1} {3 1 1}] []"},
		{"the first gets a unique value", nil, table{1: {7, 0}, 2: {7, 0}, 3: {7, 0}}, "[{1 1 0}] [2 3]"},
		{"an impossible rival doesn't win", nil, table{1: {7, 9}, 2: {7, 0}}, "[{2 1 0}] [1]"},
		{"a new child keeps its parent", table{1: {1, 0}}, table{1: {}, 2: {2, 1}}, "[{2 1 0}] [1]"},
		{"a child needs no rejected change for a value that is there", table{1: {10, 0}, 2: {20, 0}}, table{2: {10, 0}, 3: {3, 10}}, "[{3 1 0}] [2]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := fmt.Sprint(plan(t, c.rows, c.changes)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestLongChainsAndCycles(t *testing.T) {
	const n = 5000
	chain, broken, before, rotated := table{}, table{}, table{}, table{}
	for i, shuffled := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		id := int64(shuffled)
		chain[id], broken[id] = row{i + 1, i}, row{i + 1, i + 2}
		before[id], rotated[id] = row{code: i + 1}, row{code: (i+1)%n + 1}
	}
	placed, _ := plan(t, nil, chain)
	for i, p := range placed {
		if chain[p.ID].code != i+1 || p.Cycle != 0 {
			t.Fatalf("place %d of the chain has %v", i, p)
		}
	}
	if placed, _ := plan(t, nil, broken); len(placed) != 0 {
		t.Errorf("%d rows of a chain without a root are placed", len(placed))
	}
	if placed, _ := plan(t, before, rotated); len(placed) != n || placed[0].Cycle == 0 || placed[0].Cycle != placed[n-1].Cycle {
		t.Errorf("a rotation is not one cycle of all its rows")
	}
}

func randomTable(r *rand.Rand, size int) table {
	rows, codes := table{}, r.Perm(size + 2)[:1+r.IntN(size)]
	for i, id := range r.Perm(size)[:len(codes)] {
		rows[int64(id)] = row{codes[i], codes[r.IntN(len(codes))] * r.IntN(2)}
	}
	return rows
}

// The changes lead from one valid table to another. In half the cases some are dropped or spoilt.
func TestRandomChanges(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		size, spoil := 2+r.IntN(12), seed%2 == 1
		rows, goal, changes := randomTable(r, size), randomTable(r, size), table{}
		for id := range int64(size) {
			switch {
			case !spoil || r.IntN(5) > 0:
				changes[id] = goal[id]
			case r.IntN(2) == 0:
				changes[id] = row{r.IntN(size), r.IntN(size)}
			}
		}
		placed, rejected := plan(t, rows, changes)
		if !spoil && len(rejected) > 0 {
			t.Fatalf("seed %d: %v are rejected, though all can go in", seed, rejected)
		}
		if err := replay(r, rows, changes, placed); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// replay makes the changes as a server would, those of one level in any order.
func replay(r *rand.Rand, rows, changes table, placed []Placement) error {
	var units [][]Placement
	for i, p := range placed {
		if i > 0 && p.Cycle != 0 && p.Cycle == placed[i-1].Cycle {
			units[len(units)-1] = append(units[len(units)-1], p)
		} else {
			units = append(units, []Placement{p})
		}
	}
	r.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	slices.SortStableFunc(units, func(a, b []Placement) int { return int(a[0].Level - b[0].Level) })
	for _, unit := range units {
		for _, p := range unit {
			old := rows[p.ID].code
			if p.Cycle == 0 && old != 0 && old != changes[p.ID].code && rows.census().referrers[old] > 0 {
				return fmt.Errorf("%v would cascade", p)
			}
			rows[p.ID] = changes[p.ID]
		}
		if !rows.valid() {
			return fmt.Errorf("%v breaks a constraint", unit)
		}
	}
	return nil
}
