package parts

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

func randomPosition(random *rand.Rand) (p Position) {
	names := []string{"a", "a b", "a.", "b", "~", "$(x)", "\xff", "é", "%2F", "a/b:c", "\n"}
	for range 1 + random.IntN(3) {
		p = append(p, names[random.IntN(len(names))])
	}
	return p
}

func TestEveryPositionIsInExactlyOnePart(t *testing.T) {
	safe := regexp.MustCompile(`^[\w%+./:-]+$`)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		marks := make([]Mark, random.IntN(30))
		for i := range marks {
			marks[i] = Mark{randomPosition(random), random.Int64N(100)}
		}
		slices.SortFunc(marks, func(a, b Mark) int { return Compare(a.At, b.At) })
		marks = slices.CompactFunc(marks, func(a, b Mark) bool { return Compare(a.At, b.At) == 0 })
		n := 1 + random.IntN(12)
		all := Cut("finder", marks, n)
		if len(all) != max(min(n, len(marks)), 1) {
			t.Fatalf("seed %d: %d parts from %d marks, asked for %d", seed, len(all), len(marks), n)
		}
		for i, p := range all {
			if err := all[i].UnmarshalText([]byte(p.String() + "\r\n")); err != nil || !safe.MatchString(p.String()) {
				t.Fatalf("seed %d: %s: %v", seed, p, err)
			}
		}
		for range 100 {
			at := randomPosition(random)
			owners := slices.DeleteFunc(slices.Clone(all), func(p Part) bool { return !p.Has(at) })
			if len(owners) != 1 {
				t.Fatalf("seed %d: %q is in %v", seed, at, owners)
			}
			for depth := range at {
				if !owners[0].Reaches(at[:depth]) {
					t.Fatalf("seed %d: %s has %q, and doesn't reach %q", seed, owners[0], at, at[:depth])
				}
			}
		}
	}
}

func TestPartsAreOfEqualWeight(t *testing.T) {
	marks := []Mark{{Position{"0"}, 1000}}
	for i := range 90 {
		marks = append(marks, Mark{Position{strconv.Itoa(10 + i)}, 1})
	}
	var got []string
	for _, p := range Cut("finder", marks, 4) {
		got = append(got, p.UpTo.String())
	}
	if want := []string{"0", "39", "69", ""}; !slices.Equal(got, want) {
		t.Errorf("the parts end at %q, want %q", got, want)
	}
}

func TestADamagedLineIsRefused(t *testing.T) {
	line := Part{Finder: "finder", Number: 2, Of: 3, After: Position{"abc"}, UpTo: Position{"d", "e"}}.String()
	for i := range line {
		if err := new(Part).UnmarshalText([]byte(line[:i] + line[i+1:])); err == nil {
			t.Errorf("took %s without its byte %d", line, i)
		}
	}
}
