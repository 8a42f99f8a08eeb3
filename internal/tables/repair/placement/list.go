// Package placement keeps lists of held records, with the place of each in the order of writing.
package placement

import (
	"iter"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

// An Entry is a held record's number, with the level and the cycle that order.Placement gives it.
type Entry struct {
	Number, Level, Cycle int64
}

// A Selection yields some held records. It may be ranged over many times, and ends after an error.
type Selection = iter.Seq2[Entry, error]

const (
	fieldsPerEntry = 3
	listMemory     = 1 << 20
)

// A List may have any length: what outgrows memory goes to disk. It must be closed.
type List struct {
	fields *spill.Ints
	length int64
}

// NewList returns an empty List.
func NewList() *List { return &List{fields: spill.NewInts(listMemory)} }

// Close frees the memory and the disk space.
func (l *List) Close() { l.fields.Close() }

// Len is the number of entries.
func (l *List) Len() int64 { return l.length }

// Add appends an entry. If that fails, the list's selections yield the error.
func (l *List) Add(e Entry) {
	for i, field := range [fieldsPerEntry]int64{e.Number, e.Level, e.Cycle} {
		l.fields.Set(l.length*fieldsPerEntry+int64(i), field)
	}
	l.length++
}

func (l *List) at(index int64) Entry {
	first := index * fieldsPerEntry
	return Entry{l.fields.Get(first), l.fields.Get(first + 1), l.fields.Get(first + 2)}
}

// All selects every entry, from the first to the last.
func (l *List) All() Selection { return l.Between(0, l.length) }

// Backwards selects every entry, from the last to the first.
func (l *List) Backwards() Selection {
	return func(yield func(Entry, error) bool) {
		for index := l.length - 1; index >= 0; index-- {
			e := l.at(index)
			err := tables.WithCause(tables.Fatal, l.fields.Err())
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// Between selects the entries from start up to, but not including, end.
func (l *List) Between(start, end int64) Selection {
	return func(yield func(Entry, error) bool) {
		for index := start; index < end; index++ {
			e := l.at(index)
			err := tables.WithCause(tables.Fatal, l.fields.Err())
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// stretchLength is the most entries in a stretch, unless it must go on to the end of a cycle.
const stretchLength = 5000

// A Stretch is a part of an ordered list that cuts no cycle in two. One with a cycle is written in a single transaction.
type Stretch struct {
	Start, End int64
	HasCycle   bool
}

// Stretches cuts the list into stretches. With cyclesApart, one that has a cycle has nothing but cycles.
func (l *List) Stretches(cyclesApart bool) iter.Seq[Stretch] {
	return func(yield func(Stretch) bool) {
		for start := int64(0); start < l.length; {
			s := l.stretchFrom(start, cyclesApart)
			if !yield(s) {
				return
			}
			start = s.End
		}
	}
}

func (l *List) stretchFrom(start int64, cyclesApart bool) Stretch {
	s := Stretch{Start: start, End: start}
	var previousCycle int64
	for ; s.End < l.length; s.End++ {
		cycle := l.at(s.End).Cycle
		inCycle := cycle != 0
		continuesCycle := inCycle && cycle == previousCycle
		isFull := s.End-s.Start >= stretchLength
		if isFull && !continuesCycle {
			break
		}
		wouldMix := s.End > s.Start && s.HasCycle != inCycle
		if wouldMix && cyclesApart {
			break
		}
		s.HasCycle = s.HasCycle || inCycle
		previousCycle = cycle
	}
	return s
}
