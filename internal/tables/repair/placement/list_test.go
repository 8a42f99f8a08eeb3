package placement

import (
	"slices"
	"testing"
)

func TestStretchesCutNoCycle(t *testing.T) {
	type run struct{ length, cycle int64 }
	const n = stretchLength
	for name, c := range map[string]struct {
		runs []run
		want []Stretch
	}{
		"no cycle":               {[]run{{n + 1, 0}}, []Stretch{{0, n, false}, {n, n + 1, false}}},
		"a cycle across the cut": {[]run{{n - 1, 0}, {3, 1}, {1, 0}}, []Stretch{{0, n + 2, true}, {n + 2, n + 3, false}}},
		"two cycles that meet":   {[]run{{n, 1}, {2, 2}}, []Stretch{{0, n, true}, {n, n + 2, true}}},
		"a very long cycle":      {[]run{{3 * n, 1}}, []Stretch{{0, 3 * n, true}}},
	} {
		list := NewList()
		for _, r := range c.runs {
			for range r.length {
				list.Add(Entry{Number: list.Len(), Cycle: r.cycle})
			}
		}
		if got := slices.Collect(list.Stretches(false)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		list.Close()
	}
}
