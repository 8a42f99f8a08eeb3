package rowdiff

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"syncpipe/internal/tables"
)

func BenchmarkMatchListings(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	key := []*tables.Column{tables.NewColumn("id", "int", "")}
	var lists [2]tables.RowHashes
	for row := range maxBlock {
		hash := random.Uint64()
		for side := range lists {
			if row%100 == 0 {
				hash++
			}
			lists[side].Add(hash, key, [][]byte{[]byte(strconv.Itoa(row))})
		}
	}
	for b.Loop() {
		if got := len(unmatched(lists)[source]); got != maxBlock/100 {
			b.Fatalf("%d rows have no match, want %d", got, maxBlock/100)
		}
	}
}
