package join

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"syncpipe/internal/indices"

	"github.com/zeebo/xxh3"
)

func TestTheJoinLeavesExactlyWhatDiffers(t *testing.T) {
	for _, budget := range []int{1, 200 << 10, 1 << 30} { // all on disk, a share, none
		random := rand.New(rand.NewPCG(1, 2))
		var entries []Entry
		var want, got []string
		for n := range 5000 {
			id := strconv.Itoa(n)
			from := Entry{NewKey(id, "", ""), Fingerprint{Raw: xxh3.Uint128{Lo: 1}, Side: indices.Source}}
			to := Entry{from.Key, Fingerprint{Raw: xxh3.Uint128{Lo: 1}, Side: indices.Target}}
			want = append(want, id)
			switch random.IntN(20) {
			case 0:
				entries = append(entries, from)
			case 1:
				entries = append(entries, to)
			case 2:
				to.Fingerprint.Raw.Lo++
				entries = append(entries, from, to)
			case 3:
				to.Key += "another routing"
				entries = append(entries, from, to)
			default:
				entries, want = append(entries, from, to), want[:len(want)-1]
			}
		}
		random.Shuffle(len(entries), func(a, b int) { entries[a], entries[b] = entries[b], entries[a] })

		j := New(budget)
		for page := range slices.Chunk(entries, 100) {
			suspects, err := j.Add(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range suspects {
				got = append(got, s.ID)
			}
		}
		for s, err := range j.Leftovers() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, s.ID)
		}
		j.Close()
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || int(j.Same())+len(want) != 5000 {
			t.Errorf("in %d bytes: %d suspects and %d the same, want %d of 5000", budget, len(got), j.Same(), len(want))
		}
	}
}
