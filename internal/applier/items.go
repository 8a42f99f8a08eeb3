package applier

import (
	"slices"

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
func withoutRepeats(entries []entry) [][]entry {
	var batches [][]entry
	start, sinceStart := 0, newItemSet(entries)
	for i, e := range entries {
		if sinceStart.hasAny(e.items) {
			batches, start = append(batches, entries[start:i:i]), i
			clear(sinceStart.slots)
		}
		sinceStart.add(e.items)
	}
	return append(batches, entries[start:])
}

// itemLocks has the items of the batches that are running. Only the goroutine that starts batches calls its methods.
type itemLocks struct {
	batches []lockedBatch
}

type lockedBatch struct {
	items itemSet
	// unlocked is closed when the batch has ended.
	unlocked chan struct{}
}

func (b lockedBatch) hasEnded() bool {
	select {
	case <-b.unlocked:
		return true
	default:
		return false
	}
}

// wait returns when no running batch has an item of these entries.
func (l *itemLocks) wait(entries []entry) {
	for _, batch := range l.batches {
		if slices.ContainsFunc(entries, func(e entry) bool { return batch.items.hasAny(e.items) }) {
			<-batch.unlocked
		}
	}
}

// lock takes the items of a batch. Any goroutine may call unlock, once.
func (l *itemLocks) lock(entries []entry) (unlock func()) {
	batch := lockedBatch{items: newItemSet(entries), unlocked: make(chan struct{})}
	for _, e := range entries {
		batch.items.add(e.items)
	}
	l.batches = append(slices.DeleteFunc(l.batches, lockedBatch.hasEnded), batch)
	return func() { close(batch.unlocked) }
}
