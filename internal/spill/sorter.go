// Package spill keeps what a stage must remember, on disk once it outgrows a
// budget of memory.
package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
)

// fanIn is how many runs of one size are merged into a larger one, which
// bounds open files and their buffers.
const fanIn = 32

// An Entry is a value under its sort key.
type Entry struct {
	Key, Value []byte
}

// A slot is an entry's place in the arena: the key, and from split on the value.
type slot struct {
	start, split, end uint32
	// head is the key's first bytes, which spare most comparisons a look at the arena.
	head uint32
}

const slotSize = 16

// A Sorter gives back its entries in the order of their keys; entries with
// equal keys stay in the order in which they came.
type Sorter struct {
	budget int

	mu    sync.Mutex
	arena []byte // holds no pointers, and so costs the collector nothing
	slots []slot
	count int64
	runs  []*run
	large largeValues
}

// NewSorter returns a Sorter that holds about budget bytes in memory.
func NewSorter(budget int) *Sorter { return &Sorter{budget: min(budget, math.MaxInt32)} }

// Add stores a copy of an entry. It may be called from several goroutines.
func (s *Sorter) Add(key, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, form, err := s.large.put(value)
	if err != nil {
		return writeError(err)
	}
	start := len(s.arena)
	if need := len(key) + len(value) + 1; need > cap(s.arena)-start { // append would grow it in many small steps
		s.arena = slices.Grow(s.arena, max(need, min(start, s.budget-start)))
	}
	s.arena = append(append(append(s.arena, key...), value...), form)
	var head [4]byte
	copy(head[:], key)
	s.slots = append(s.slots, slot{uint32(start), uint32(start + len(key)), uint32(len(s.arena)), binary.BigEndian.Uint32(head[:])})
	s.count++
	if len(s.arena)+slotSize*len(s.slots) < s.budget {
		return nil
	}
	return writeError(s.spill())
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write a temporary file (TMPDIR chooses the place): %w", err)
}

func readError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read a temporary file: %w", err)
}

// Len is the number of entries added.
func (s *Sorter) Len() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

func (s *Sorter) spill() error {
	r, err := writeRun(s.inMemory(), 0)
	if err != nil {
		return err
	}
	s.arena, s.slots = s.arena[:0], s.slots[:0]
	if cap(s.arena) > 2*s.budget {
		s.arena = nil
	}
	s.runs = append(s.runs, r)
	for len(s.runs) >= fanIn && s.runs[len(s.runs)-fanIn].level == r.level {
		keep, small := s.runs[:len(s.runs)-fanIn], s.runs[len(s.runs)-fanIn:]
		if r, err = writeRun(merge(readers(small)), r.level+1); err != nil {
			return err
		}
		err = closeRuns(small)
		s.runs = keep
		s.runs = append(s.runs, r)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) inMemory() cursor {
	arena, rest := s.arena, s.slots
	slices.SortFunc(rest, func(a, b slot) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return cmp.Or(bytes.Compare(arena[a.start:a.split], arena[b.start:b.split]), cmp.Compare(a.start, b.start))
	})
	return func() (Entry, bool, error) {
		if len(rest) == 0 {
			return Entry{}, false, nil
		}
		at := rest[0]
		rest = rest[1:]
		return Entry{arena[at.start:at.split:at.split], arena[at.split:at.end:at.end]}, true, nil
	}
}

// All yields the entries in order, and stops after an error. The caller may
// keep them, and must have finished adding.
func (s *Sorter) All() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		next := merge(append(readers(s.runs), s.inMemory()))
		for {
			entry, ok, err := next()
			if ok {
				entry.Value, err = s.large.get(entry.Value)
			}
			if err != nil {
				yield(Entry{}, readError(err))
				return
			}
			if !ok || !yield(entry, nil) {
				return
			}
		}
	}
}

// Groups is like All, but yields together the entries that share a key.
func (s *Sorter) Groups() iter.Seq2[[]Entry, error] {
	return func(yield func([]Entry, error) bool) {
		var group []Entry
		for entry, err := range s.All() {
			if err != nil {
				yield(nil, err)
				return
			}
			if len(group) > 0 && !bytes.Equal(group[0].Key, entry.Key) {
				if !yield(group, nil) {
					return
				}
				group = nil
			}
			group = append(group, entry)
		}
		if len(group) > 0 {
			yield(group, nil)
		}
	}
}

// Close frees the disk space. Nothing is lost if that fails, so it returns no error.
func (s *Sorter) Close() {
	_ = closeRuns(s.runs)
	s.large.close()
	s.runs, s.arena, s.slots = nil, nil, nil
}

func closeRuns(runs []*run) error {
	var err error
	for _, r := range runs {
		err = errors.Join(err, r.file.Close())
	}
	return err
}
