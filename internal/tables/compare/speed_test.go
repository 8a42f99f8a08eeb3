package compare

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"syncpipe/internal/tables"
)

func BenchmarkMatchListings(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var listings [2]listing
	for row := range maxBlock {
		hash := random.Uint64()
		for i := range listings {
			l := &listings[i]
			if row%100 == 0 {
				hash++
			}
			l.keys = tables.AppendPacked(l.keys, strconv.Itoa(row))
			l.hashes, l.ends = append(l.hashes, hash), append(l.ends, uint32(len(l.keys)))
		}
	}
	for b.Loop() {
		if got := len(unmatched(listings)[source]); got != maxBlock/100 {
			b.Fatalf("%d rows have no match, want %d", got, maxBlock/100)
		}
	}
}
