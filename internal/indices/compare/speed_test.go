package compare

import (
	"strconv"
	"strings"
	"testing"
)

func BenchmarkHashByMeaning(b *testing.B) {
	source, h := []byte(`{"n":1.50,"user":{"id":7,"tags":["a","b"]},"message":"`+strings.Repeat("text ", 90)+`"}`), newHasher(nil)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		h.hash(source)
	}
}

func BenchmarkJoin(b *testing.B) {
	var sides [2][]entry
	for n := range 2 * 100_000 {
		sides[n%2] = append(sides[n%2], entry{docKey(makeKey(nil, strconv.Itoa(n/2), "", "")), sighting{raw: sum{Lo: 1}, place: uint8(n % 2)}})
	}
	for b.Loop() {
		j := newJoin(32 << 20)
		for _, entries := range sides {
			if _, err := j.meet(entries); err != nil {
				b.Fatal(err)
			}
		}
	}
}
