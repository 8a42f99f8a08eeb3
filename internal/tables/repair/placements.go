package repair

import (
	"iter"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

// A placement is a held record's number, and its place in the order as order.Placement gives it.
type placement struct {
	number, level, cycle int64
}

const (
	placementFields = 3
	listMemory      = 1 << 20
)

// placements is a list of any length. It must be closed.
type placements struct {
	fields *spill.Ints
	len    int64
}

func newPlacements() *placements { return &placements{fields: spill.NewInts(listMemory)} }

func (l *placements) close() { l.fields.Close() }

func (l *placements) add(p placement) {
	for i, field := range [placementFields]int64{p.number, p.level, p.cycle} {
		l.fields.Set(l.len*placementFields+int64(i), field)
	}
	l.len++
}

func (l *placements) at(index int64) placement {
	first := index * placementFields
	return placement{l.fields.Get(first), l.fields.Get(first + 1), l.fields.Get(first + 2)}
}

// A selection yields some held records, as often as it is asked. It stops after an error.
type selection = iter.Seq2[placement, error]

func (l *placements) all() selection { return l.between(0, l.len) }

func (l *placements) backwards() selection {
	return func(yield func(placement, error) bool) {
		for index := l.len - 1; index >= 0; index-- {
			p := l.at(index)
			err := tables.WithCause(tables.Fatal, l.fields.Err())
			if !yield(p, err) || err != nil {
				return
			}
		}
	}
}

func (l *placements) between(start, end int64) selection {
	return func(yield func(placement, error) bool) {
		for index := start; index < end; index++ {
			p := l.at(index)
			err := tables.WithCause(tables.Fatal, l.fields.Err())
			if !yield(p, err) || err != nil {
				return
			}
		}
	}
}

// stretchLength is how many changes share a transaction with a cycle, unless the cycle is longer.
const stretchLength = 5000

// A stretch is a part of an ordered list that cuts no cycle in two.
type stretch struct {
	start, end int64
	hasCycle   bool
}

// stretches with cyclesApart puts no other change in a stretch that has a cycle.
func (l *placements) stretches(cyclesApart bool) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		for s := (stretch{}); s.start < l.len; s = (stretch{start: s.end, end: s.end}) {
			var lastCycle int64
			for ; s.end < l.len; s.end++ {
				cycle := l.at(s.end).cycle
				insideCycle := cycle != 0 && cycle == lastCycle
				mixes := s.end > s.start && s.hasCycle != (cycle != 0)
				if s.end-s.start >= stretchLength && !insideCycle || mixes && cyclesApart {
					break
				}
				s.hasCycle = s.hasCycle || cycle != 0
				lastCycle = cycle
			}
			if !yield(s) {
				return
			}
		}
	}
}
