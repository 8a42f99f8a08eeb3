package join

import (
	"iter"
	"slices"

	"github.com/zeebo/xxh3"
)

// A table holds the entries that wait, one for each key. Beside a map it takes half the
// memory, so that fewer go to disk, and it has no pointers for the collector to follow.
type table struct {
	// slots is a hash table with linear probing. Its length is a power of two.
	slots []slot
	count int
	// records has the entries one after another, those that were removed included.
	records   []byte
	liveBytes int
	// prefetched is never read. It keeps the compiler from dropping the loads of prefetch.
	prefetched byte
}

// A slot is free if its hash is 0.
type slot struct{ hash, offset uint32 }

const (
	minSlots = 1 << 8
	// prefetchEntries is the most that prefetch takes.
	prefetchEntries = 32
	// slotBytes is an entry's share of the slots when they are emptiest, just after they have grown.
	slotBytes = 8 * 8 / 3
)

func newTable() *table { return &table{slots: make([]slot, minSlots)} }

func hashOf(key Key) uint32 { return uint32(xxh3.HashString(string(key))>>32) | 1<<31 }

// size is the memory that the entries need, with a quarter as much again for removed records.
func (t *table) size() int { return t.liveBytes + t.liveBytes/4 + t.count*slotBytes }

// makeRoom is for records of so many bytes. It grows no further than limit, unless they need it.
func (t *table) makeRoom(bytes, limit int) {
	if len(t.records)+bytes <= cap(t.records) {
		return
	}
	limit -= len(t.slots) * 8
	// To compact takes as long as to insert every entry anew, so it must be worth it.
	removedBytes := len(t.records) - t.liveBytes
	if removedBytes > t.liveBytes || (cap(t.records) >= limit && removedBytes > t.liveBytes/8) {
		t.compact()
	}
	if len(t.records)+bytes > cap(t.records) {
		t.records = slices.Grow(t.records, max(bytes, min(len(t.records), limit-len(t.records))))
	}
}

// find returns the slot that has a key, or else the one where it belongs.
func (t *table) find(key Key, hash uint32) (at int, found bool) {
	mask := len(t.slots) - 1
	for at = int(hash) & mask; t.slots[at].hash != 0; at = (at + 1) & mask {
		if t.slots[at].hash == hash && string(t.record(at).key()) == string(key) {
			return at, true
		}
	}
	return at, false
}

// prefetch has the processor load the memory that find will need for these entries. It waits
// for many loads at once here, and would wait for each in turn there.
func (t *table) prefetch(entries []Entry) {
	mask := uint32(len(t.slots) - 1)
	var hashes [prefetchEntries]uint32
	for i := range entries {
		hashes[i] = hashOf(entries[i].Key)
	}
	var slots [prefetchEntries]slot
	for i := range entries {
		slots[i] = t.slots[hashes[i]&mask]
	}
	for _, s := range slots {
		if int(s.offset) < len(t.records) {
			t.prefetched += t.records[s.offset]
		}
	}
}

func (t *table) record(at int) record { return recordAt(t.records, int(t.slots[at].offset)) }

// insert takes the slot that find has just returned.
func (t *table) insert(at int, hash uint32, e *Entry) {
	start := len(t.records)
	t.records = appendRecord(t.records, e)
	t.slots[at] = slot{hash, uint32(start)}
	t.count++
	t.liveBytes += len(t.records) - start
	if t.count > len(t.slots)/4*3 {
		t.growSlots()
	}
}

func (t *table) growSlots() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.hash != 0 {
			t.place(s)
		}
	}
}

// place is for a key that no slot has.
func (t *table) place(s slot) {
	mask := len(t.slots) - 1
	at := int(s.hash) & mask
	for t.slots[at].hash != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = s
}

// remove moves later slots into the gap, where a search would otherwise stop short of them.
func (t *table) remove(gap int) {
	r := t.record(gap)
	r.markRemoved()
	t.count--
	t.liveBytes -= len(r)
	mask := len(t.slots) - 1
	for at := (gap + 1) & mask; t.slots[at].hash != 0; at = (at + 1) & mask {
		fromHome, fromGap := (at-int(t.slots[at].hash))&mask, (at-gap)&mask
		if fromHome >= fromGap {
			t.slots[gap], gap = t.slots[at], at
		}
	}
	t.slots[gap] = slot{}
}

// live yields the records that were not removed. The caller may overwrite those that it has had.
func (t *table) live() iter.Seq[record] {
	return func(yield func(record) bool) {
		for offset := 0; offset < len(t.records); {
			r := recordAt(t.records, offset)
			offset += len(r)
			if !r.removed() && !yield(r) {
				return
			}
		}
	}
}

// compact frees the room of the records that are marked as removed.
func (t *table) compact() {
	clear(t.slots)
	t.count, t.liveBytes = 0, 0
	for r := range t.live() {
		t.place(slot{hashOf(Key(r.key())), uint32(t.liveBytes)})
		t.count++
		t.liveBytes += copy(t.records[t.liveBytes:], r)
	}
	t.records = t.records[:t.liveBytes]
}
