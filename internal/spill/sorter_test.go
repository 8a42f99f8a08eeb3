package spill

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSorterIsStableAtEveryBudget(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, budget := range []int{1, 500, 1 << 20} { // merges of merges, a few runs, none
		random := rand.New(rand.NewPCG(1, 2))
		sorter := NewSorter(budget)
		var want, got [][2]string
		for i := range 1500 {
			entry := [2]string{strings.Repeat("k", random.IntN(3)) + strconv.Itoa(random.IntN(40)), strconv.Itoa(i)}
			if i%400 == 0 {
				entry[1] += strings.Repeat("v", largeValue)
			}
			want = append(want, entry)
			if err := sorter.Add([]byte(entry[0]), []byte(entry[1])); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortStableFunc(want, func(a, b [2]string) int { return cmp.Compare(a[0], b[0]) })
		for group, err := range sorter.Groups() {
			if err != nil {
				t.Fatal(err)
			}
			if len(got) > 0 && got[len(got)-1][0] == string(group[0].Key) {
				t.Fatalf("key %s is in two groups", group[0].Key)
			}
			for _, entry := range group {
				got = append(got, [2]string{string(group[0].Key), string(entry.Value)})
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("budget %d: wrong order", budget)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 || len(sorter.runs) > 2*fanIn {
			t.Errorf("budget %d: %d named files, %d open", budget, len(left), len(sorter.runs))
		}
		sorter.Close()
	}
}

func TestSorterNamesTMPDIR(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	if err := NewSorter(1).Add(nil, nil); !strings.Contains(fmt.Sprint(err), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
