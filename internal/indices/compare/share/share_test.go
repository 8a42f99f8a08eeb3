package share

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"syncpipe/internal/parts"
)

func TestMurmur3GivesThePublishedValues(t *testing.T) {
	for _, c := range []struct {
		text       string
		seed, want uint32
	}{
		{"", 1, 0x514e28b7},
		{"abc", 0x9747b28c, 0xc84a62dd},
		{"Hello, world!", 0x9747b28c, 0x24884cba},
	} {
		if got := murmur3([]byte(c.text), c.seed); got != c.want {
			t.Errorf("%q: got %08x, want %08x", c.text, got, c.want)
		}
	}
}

func TestEveryIDIsInExactlyOnePart(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var marks []parts.Mark
		for _, index := range []string{"b", "b-1", "d"} {
			buckets := 1 + random.IntN(12)
			for done := range buckets {
				marks = append(marks, parts.Mark{At: Bound(index, done+1, buckets), Weight: random.Int64N(100)})
			}
		}
		all := parts.Cut("esdump", marks, 1+random.IntN(20))
		for _, index := range []string{"a", "b", "b-1", "c", "d", "e"} {
			for range 20 {
				id := strconv.FormatUint(random.Uint64(), 2+random.IntN(35))
				if owners := countOwners(t, all, index, id); owners != 1 {
					t.Fatalf("seed %d: %s of %s is in %d of the parts %v", seed, id, index, owners, all)
				}
			}
		}
	}
}

func countOwners(t *testing.T, all []parts.Part, index, id string) (owners int) {
	t.Helper()
	for _, part := range all {
		if !part.Reaches(parts.Position{index}) {
			continue
		}
		s, err := Of(part, index)
		if err != nil {
			t.Fatal(err)
		}
		if s.Has(id) {
			owners++
		}
	}
	return owners
}

func TestBoundsThatNameOnlyIndicesTakeThemWhole(t *testing.T) {
	part := parts.Part{After: parts.Position{"b"}, UpTo: parts.Position{"d"}}
	for index, want := range map[string]int{"b": 0, "b-1": 1, "d": 1, "d-1": 0} {
		for id := range 20 {
			if got := countOwners(t, []parts.Part{part}, index, strconv.Itoa(id)); got != want {
				t.Errorf("%d of %s is in %d parts, want %d", id, index, got, want)
			}
		}
	}
}

func TestBoundsThatNoSplitGivesAreRefused(t *testing.T) {
	for _, bounds := range [][2]string{{"00001of4", "00002of5"}, {"00003of4", "00001of4"}, {"00001of4", "00009of4"}, {"x", "00001of4"}} {
		if s, err := Of(parts.Part{After: parts.Position{"a", bounds[0]}, UpTo: parts.Position{"a", bounds[1]}}, "a"); err == nil {
			t.Errorf("%v gives %+v", bounds, s)
		}
	}
}
