package scan

import (
	"iter"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// SpillMemory is how many bytes of waiting records one queue or sorter keeps off the disk.
const SpillMemory = 4 << 20

// A Queue holds records that can't be reported yet, on disk if they are many.
type Queue struct {
	records *spill.Sorter // all under one key, so they keep their order
}

// NewQueue returns a Queue, which must be closed.
func NewQueue() *Queue { return &Queue{spill.NewSorter(SpillMemory)} }

// Add appends a record.
func (q *Queue) Add(f wire.File) error { return q.records.Add(nil, f.AppendJSON(nil)) }

// All yields the records in the order in which they came, and stops after an error.
func (q *Queue) All() iter.Seq2[wire.File, error] {
	return func(yield func(wire.File, error) bool) {
		for entry, err := range q.records.All() {
			var f wire.File
			if err == nil {
				f, err = DecodeRecord(entry.Value)
			}
			if !yield(f, err) || err != nil {
				return
			}
		}
	}
}

// Close frees the disk space.
func (q *Queue) Close() { q.records.Close() }

// DecodeRecord reads what a record's AppendJSON has written.
func DecodeRecord(text []byte) (wire.File, error) {
	return wire.Record{Head: wire.Head{Kind: wire.KindFile}, Raw: text}.File()
}
