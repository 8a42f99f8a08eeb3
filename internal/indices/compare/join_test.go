package compare

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestTheJoinLeavesExactlyWhatDiffers(t *testing.T) {
	for _, budget := range []int{1, 200 << 10, 1 << 30} { // all on disk, a share, none
		random := rand.New(rand.NewPCG(1, 2))
		var entries []entry
		var want, got []string
		for n := range 5000 {
			id := strconv.Itoa(n)
			from := entry{docKey(makeKey(nil, id, "", "")), sighting{raw: sum{Lo: 1}, place: source}}
			to := entry{from.key, sighting{raw: sum{Lo: 1}, place: target}}
			switch want = append(want, id); random.IntN(20) {
			case 0:
				entries = append(entries, from)
			case 1:
				entries = append(entries, to)
			case 2:
				to.raw.Lo++
				entries = append(entries, from, to)
			case 3:
				to.key += "another routing"
				entries = append(entries, from, to)
			default:
				entries, want = append(entries, from, to), want[:len(want)-1]
			}
		}
		random.Shuffle(len(entries), func(a, b int) { entries[a], entries[b] = entries[b], entries[a] })

		j := newJoin(budget)
		for page := range slices.Chunk(entries, 100) {
			suspects, err := j.meet(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range suspects {
				got = append(got, s.id)
			}
		}
		for s, err := range j.leftovers() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, s.id)
		}
		j.spilled.Close()
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || int(j.same)+len(want) != 5000 {
			t.Errorf("in %d bytes: %d suspects and %d the same, want %d of 5000", budget, len(got), j.same, len(want))
		}
	}
}
