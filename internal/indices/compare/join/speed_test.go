package join

import (
	"strconv"
	"testing"

	"syncpipe/internal/indices"

	"github.com/zeebo/xxh3"
)

func BenchmarkJoin(b *testing.B) {
	var sides [2][]Entry
	for n := range 2 * 100_000 {
		sides[n%2] = append(sides[n%2], Entry{NewKey(strconv.Itoa(n/2), "", ""), Fingerprint{Raw: xxh3.Uint128{Lo: 1}, Side: indices.Side(n % 2)}})
	}
	for b.Loop() {
		j := New(32 << 20)
		for _, entries := range sides {
			if _, err := j.Add(entries); err != nil {
				b.Fatal(err)
			}
		}
	}
}
