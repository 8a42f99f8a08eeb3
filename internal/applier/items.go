package applier

import (
	"slices"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// An Item is one file, row or document of the target, however a record spells its name.
type Item = spill.Hash

// An Identity is the items that a record writes or removes. A record that is too
// damaged to name any has none, and is left for Apply to refuse.
type Identity []Item

// includes reports whether id has every item of other.
func (id Identity) includes(other Identity) bool {
	for _, item := range other {
		if !slices.Contains(id, item) {
			return false
		}
	}
	return true
}

// An entry is a record with its identity.
type entry struct {
	record wire.Record
	items  Identity
	// refusal is why the gate has failed a delete. It never reaches the target.
	refusal error
}

// supersedes reports whether nothing of an earlier record would be left after this one.
func (e entry) supersedes(earlier entry) bool {
	return e.items.includes(earlier.items) && e.record.Overwrites(earlier.record)
}

func recordsOf(entries []entry) []wire.Record {
	records := make([]wire.Record, len(entries))
	for i, e := range entries {
		records[i] = e.record
	}
	return records
}

// withoutRepeats cuts a batch into several in which no item comes twice. No record
// moves ahead of a cut, for it may take the place of another item, as a document
// does that of its id under another routing.
//
// lastUse is an empty map, and is left empty. It is passed in so that its memory serves every batch.
func withoutRepeats(entries []entry, lastUse map[Item]int) [][]entry {
	defer clear(lastUse)
	var batches [][]entry
	start := 0
	for i, e := range entries {
		repeats := slices.ContainsFunc(e.items, func(item Item) bool {
			at, used := lastUse[item]
			return used && at >= start
		})
		if repeats {
			batches, start = append(batches, entries[start:i:i]), i
		}
		for _, item := range e.items {
			lastUse[item] = i
		}
	}
	return append(batches, entries[start:])
}

// itemLocks has the items of the batches that are running.
type itemLocks struct {
	mu       sync.Mutex
	released sync.Cond
	locked   map[Item]struct{}
}

func newItemLocks() *itemLocks {
	l := &itemLocks{locked: map[Item]struct{}{}}
	l.released.L = &l.mu
	return l
}

// wait returns when no running batch has an item of these entries. Only the
// goroutine that starts batches calls wait and lock, so that stays true.
func (l *itemLocks) wait(entries []entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range entries {
		for _, item := range e.items {
			for l.isLocked(item) {
				l.released.Wait()
			}
		}
	}
}

func (l *itemLocks) isLocked(item Item) bool {
	_, locked := l.locked[item]
	return locked
}

func (l *itemLocks) lock(entries []entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range entries {
		for _, item := range e.items {
			l.locked[item] = struct{}{}
		}
	}
}

func (l *itemLocks) unlock(entries []entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range entries {
		for _, item := range e.items {
			delete(l.locked, item)
		}
	}
	l.released.Signal()
}
