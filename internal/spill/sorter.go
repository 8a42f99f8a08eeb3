// Package spill keeps what a stage must remember, on disk once it outgrows a
// budget of memory.
package spill

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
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

// entryOverhead is the size of an Entry's two slice headers.
const entryOverhead = 48

// A Sorter gives back its entries in the order of their keys; entries with
// equal keys stay in the order in which they came.
type Sorter struct {
	budget int

	mu      sync.Mutex
	entries []Entry
	size    int
	count   int64
	runs    []*run
}

// NewSorter returns a Sorter that holds about budget bytes in memory.
func NewSorter(budget int) *Sorter { return &Sorter{budget: budget} }

// Add stores a copy of an entry. It may be called from several goroutines.
func (s *Sorter) Add(key, value []byte) error {
	both := slices.Concat(key, value)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = append(s.entries, Entry{both[:len(key):len(key)], both[len(key):]})
	s.count++
	if s.size += len(both) + entryOverhead; s.size < s.budget {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("cannot write a temporary file (TMPDIR chooses the place): %w", err)
	}
	return nil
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
	s.entries, s.size = nil, 0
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
	slices.SortStableFunc(s.entries, func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
	rest := s.entries
	return func() (Entry, bool, error) {
		if len(rest) == 0 {
			return Entry{}, false, nil
		}
		entry := rest[0]
		rest = rest[1:]
		return entry, true, nil
	}
}

// All yields the entries in order, and stops after an error. The caller may
// keep them, and must have finished adding.
func (s *Sorter) All() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		next := merge(append(readers(s.runs), s.inMemory()))
		for {
			entry, ok, err := next()
			if err != nil {
				yield(Entry{}, fmt.Errorf("cannot read a temporary file: %w", err))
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
	s.runs, s.entries = nil, nil
}

func closeRuns(runs []*run) error {
	var err error
	for _, r := range runs {
		err = errors.Join(err, r.file.Close())
	}
	return err
}
