package spill

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// A Hash stands for a key of any length. At 128 bits, no two keys share one by chance.
type Hash struct {
	high, low uint64
}

// HashOf returns the hash of a key.
func HashOf(key []byte) Hash {
	sum := xxh3.Hash128(key)
	return Hash{sum.Hi, sum.Lo | 1} // a low half of 0 marks an empty slot
}

// HashSize is how many bytes Append adds.
const HashSize = 16

// Append appends the hash as ReadHash takes it.
func (h Hash) Append(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, h.high), h.low)
}

// ReadHash reads the hash at the start of data.
func ReadHash(data []byte) Hash {
	return Hash{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}
}

// A slot of a Map is three numbers.
const (
	slotHigh = iota
	slotLow
	slotValue
	slotWidth
)

// A Map gives numbers by hash, from a temporary file once it outgrows its
// budget of memory. What is said of errors and goroutines for Ints holds here too.
type Map struct {
	budget int
	slots  *Ints
	// bits is how many leading bits of a hash choose its first slot. Slots thus
	// keep the order of the hashes, and growing reads and writes in sequence.
	bits  int
	count int64
	err   error // of slots that have been replaced
}

// NewMap returns a Map that holds about budget bytes in memory, and twice that while it grows.
func NewMap(budget int) *Map {
	return &Map{budget: budget, slots: NewInts(budget), bits: 8}
}

// Len is the number of keys.
func (m *Map) Len() int64 { return m.count }

// Get returns the number that was last put under a key.
func (m *Map) Get(key Hash) (value int64, found bool) {
	slot, found := m.find(key)
	return m.slots.Get(slot + slotValue), found
}

// Put stores a number under a key.
func (m *Map) Put(key Hash, value int64) {
	slot, found := m.find(key)
	m.slots.Set(slot+slotValue, value)
	if found {
		return
	}
	m.slots.Set(slot+slotHigh, int64(key.high))
	m.slots.Set(slot+slotLow, int64(key.low))
	m.count++
	if halfFull := m.count > 1<<m.bits/2; halfFull {
		m.grow()
	}
}

// find returns where a key's slot starts, or else the empty one that it would take.
func (m *Map) find(key Hash) (slot int64, found bool) {
	for n := int64(key.high >> (64 - m.bits)); ; n = (n + 1) % (1 << m.bits) {
		slot = n * slotWidth
		stored := m.keyAt(slot)
		if stored.low == 0 || stored == key {
			return slot, stored.low != 0
		}
	}
}

func (m *Map) keyAt(slot int64) Hash {
	return Hash{uint64(m.slots.Get(slot + slotHigh)), uint64(m.slots.Get(slot + slotLow))}
}

func (m *Map) grow() {
	larger := Map{budget: m.budget, slots: NewInts(m.budget), bits: m.bits + 1}
	for n := range int64(1) << m.bits {
		if key := m.keyAt(n * slotWidth); key.low != 0 {
			larger.Put(key, m.slots.Get(n*slotWidth+slotValue))
		}
	}
	larger.err = m.Err()
	m.Close()
	*m = larger
}

// Err returns the first failure of the temporary file.
func (m *Map) Err() error {
	if m.err != nil {
		return m.err
	}
	return m.slots.Err()
}

// Close frees the memory and the disk space.
func (m *Map) Close() { m.slots.Close() }
