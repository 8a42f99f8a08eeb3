package applier

import (
	"strconv"
	"testing"

	"syncpipe/internal/spill"
)

func TestAnItemSetHasJustWhatWasAdded(t *testing.T) {
	item := func(n int) Item { return spill.HashOf([]byte(strconv.Itoa(n))) }
	for _, size := range []int{0, 1, 2, 3, 4, 511, 512, 1000} {
		entries := make([]entry, size)
		for i := range entries {
			entries[i].items = Identity{item(2 * i), item(2*i + 1)}
		}
		set := newItemSet(entries)
		for _, e := range entries {
			set.add(e.items)
		}
		for n := range 4*size + 10 {
			if has := set.hasAny(Identity{item(-1), item(n)}); has != (n < 2*size) {
				t.Fatalf("a set of the first %d items: has item %d: %t", 2*size, n, has)
			}
		}
	}
}
