package multiset

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

const (
	sorterMemory = 4 << 20
	// markSize is how many bytes appendMark adds.
	markSize = 4 + 8
)

func appendMark(dst []byte, mark tables.Mark) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, mark.CRC), mark.Hash)
}

func readMark(data []byte) tables.Mark {
	return tables.Mark{CRC: binary.BigEndian.Uint32(data), Hash: binary.BigEndian.Uint64(data[4:])}
}

// suspects are the marks of the rows whose numbers differ at the first look.
type suspects struct {
	// marks has each once, as the key of an entry.
	marks *spill.Sorter
	last  []byte
	// rows counts those of both sides, suspect or not.
	rows int64
}

func newSuspects() *suspects { return &suspects{marks: spill.NewSorter(sorterMemory / 4)} }

func (s *suspects) close() { s.marks.Close() }

func (s *suspects) search(ctx context.Context, table Table, spread tables.Spread, options Options, out Output) error {
	if err := options.Throttle(ctx); err != nil {
		return err
	}
	var totals [2][]tables.Total
	err := table.onBoth(ctx, func(ctx context.Context, side int, reader tables.MultisetReader) (err error) {
		totals[side], err = reader.Totals(ctx, spread)
		return err
	})
	if err != nil {
		return err
	}
	var differing []int
	for bucket, total := range totals[source] {
		out.Scanned(int(total.Rows))
		s.rows += total.Rows + totals[target][bucket].Rows
		if total != totals[target][bucket] {
			differing = append(differing, bucket)
		}
	}
	if len(differing) == 0 {
		return nil
	}
	if err := options.Throttle(ctx); err != nil {
		return err
	}
	return s.searchBuckets(ctx, table, spread, differing)
}

func (s *suspects) searchBuckets(ctx context.Context, table Table, spread tables.Spread, buckets []int) error {
	hashes := spill.NewSorter(sorterMemory)
	defer hashes.Close()
	err := table.onBoth(ctx, func(ctx context.Context, side int, reader tables.MultisetReader) error {
		sign := [2]int64{source: 1, target: -1}[side]
		var key, count []byte
		return reader.HashesIn(ctx, spread, buckets, func(copies tables.HashedCopies) error {
			key = binary.BigEndian.AppendUint64(appendMark(key[:0], copies.Mark), copies.Hash)
			count = binary.AppendVarint(count[:0], sign*copies.Count)
			return hashes.Add(key, count)
		})
	})
	if err != nil {
		return err
	}
	return s.addUnbalanced(hashes)
}

// addUnbalanced takes counts under a mark and a hash, of which the target's are negative.
func (s *suspects) addUnbalanced(hashes *spill.Sorter) error {
	var key []byte
	var balance int64
	for entry, err := range hashes.All() {
		if err != nil {
			return err
		}
		if balance != 0 && !bytes.Equal(entry.Key, key) {
			if err := s.add(key[:markSize]); err != nil {
				return err
			}
			balance = 0
		}
		count, _ := binary.Varint(entry.Value)
		key, balance = entry.Key, balance+count
	}
	if balance == 0 {
		return nil
	}
	return s.add(key[:markSize])
}

// add takes the marks in their order.
func (s *suspects) add(mark []byte) error {
	if bytes.Equal(mark, s.last) {
		return nil
	}
	s.last = mark
	return s.marks.Add(mark, nil)
}

// lists yields the marks, at most so many at a time. A list is valid until the next.
func (s *suspects) lists(most int) iter.Seq2[[]tables.Mark, error] {
	return func(yield func([]tables.Mark, error) bool) {
		var list []tables.Mark
		for entry, err := range s.marks.All() {
			if err != nil {
				yield(nil, err)
				return
			}
			if len(list) == most {
				if !yield(list, nil) {
					return
				}
				list = list[:0]
			}
			list = append(list, readMark(entry.Key))
		}
		if len(list) > 0 {
			yield(list, nil)
		}
	}
}
