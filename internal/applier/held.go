package applier

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

const (
	heldMemory = 4 << 20
	// A late batch ends at either of these.
	lateRecords = 20000
	lateBytes   = 8 << 20
)

// A shelf keeps held records, with the reason for each, by rank.
type shelf struct {
	*spill.Sorter
}

func newShelf() shelf { return shelf{spill.NewSorter(heldMemory)} }

func (s shelf) put(rec wire.Record, outcome Outcome) error {
	reason := outcome.err.Error()
	value := binary.BigEndian.AppendUint64(nil, uint64(rec.Line))
	value = binary.BigEndian.AppendUint32(value, uint32(len(reason)))
	return s.Add(binary.BigEndian.AppendUint32(nil, outcome.rank), slices.Concat(value, []byte(reason), rec.Raw))
}

// A heldBatch is records of one rank, and why each was held.
type heldBatch struct {
	rank    uint32
	records []wire.Record
	reasons []Outcome
}

func (b *heldBatch) add(entry spill.Entry) error {
	line, rest := binary.BigEndian.Uint64(entry.Value), entry.Value[12:]
	reasonLen := binary.BigEndian.Uint32(entry.Value[8:])
	rec, err := wire.Parse(rest[reasonLen:], int64(line))
	b.rank = binary.BigEndian.Uint32(entry.Key)
	b.records = append(b.records, rec)
	b.reasons = append(b.reasons, Fail(errors.New(string(rest[:reasonLen]))))
	return err
}

func (s shelf) batches() iter.Seq2[heldBatch, error] {
	return func(yield func(heldBatch, error) bool) {
		var batch heldBatch
		size := 0
		for entry, err := range s.All() {
			if len(batch.records) > 0 && (err != nil || binary.BigEndian.Uint32(entry.Key) != batch.rank || len(batch.records) >= lateRecords || size >= lateBytes) {
				if !yield(batch, nil) {
					return
				}
				batch, size = heldBatch{}, 0
			}
			if err == nil {
				err = batch.add(entry)
			}
			if err != nil {
				yield(heldBatch{}, err)
				return
			}
			size += len(entry.Value)
		}
		if len(batch.records) > 0 {
			yield(batch, nil)
		}
	}
}
