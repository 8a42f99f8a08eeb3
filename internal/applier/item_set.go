package applier

import (
	"encoding/binary"
	"math/bits"

	"syncpipe/internal/spill"
)

// An itemSet holds the items of one batch. An item is a hash already, so it
// picks its own slot, which is several times as quick as a map.
//
// The set keeps 63 bits of each. Two items that share those are taken for
// one, which at worst makes a record wait for another without need.
type itemSet struct {
	// slots has 0 where it is empty. Its length is a power of two, and at least half of it stays empty.
	slots []uint64
}

// newItemSet returns an empty set with room for the items of these entries.
func newItemSet(entries []entry) itemSet {
	count := 0
	for _, e := range entries {
		count += len(e.items)
	}
	return itemSet{slots: make([]uint64, 1<<bits.Len(uint(2*count)))}
}

// find returns the slot that has an item, or else the empty one where it belongs, and what stands for the item there.
func (s itemSet) find(item Item) (slot *uint64, short uint64) {
	var whole [spill.HashSize]byte
	short = binary.BigEndian.Uint64(item.Append(whole[:0])) | 1
	mask := uint64(len(s.slots) - 1)
	at := short >> 1 & mask
	for s.slots[at] != 0 && s.slots[at] != short {
		at = (at + 1) & mask
	}
	return &s.slots[at], short
}

func (s itemSet) add(items Identity) {
	for _, item := range items {
		slot, short := s.find(item)
		*slot = short
	}
}

func (s itemSet) hasAny(items Identity) bool {
	for _, item := range items {
		if slot, _ := s.find(item); *slot != 0 {
			return true
		}
	}
	return false
}
