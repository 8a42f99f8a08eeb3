// Package order decides in which order changes to rows can go in, given the
// unique indexes and foreign keys that tie them to each other.
//
// A change is known only by its effects on values. Add every change, call
// Reject to take out those that can't go in whatever the order, and then Sort.
// All of that takes about linear time, and what doesn't fit in a fixed amount
// of memory is kept in temporary files.
package order

import (
	"cmp"
	"iter"

	"syncpipe/internal/spill"
)

// An Action is what a change does with a value.
type Action int

// The first two are done by the row that holds a value: in a unique index, or as
// the parent of a foreign key. The other two are done by a child.
const (
	Take Action = iota
	GiveUp
	Refer
	StopReferring
	actions
)

// An Effect is an action on one value of a unique index or a foreign key.
type Effect struct {
	Action Action
	// Value stands for the constraint and the value together.
	Value spill.Hash
	// Unique tells a unique index from a foreign key.
	Unique bool
	// Holders is how many rows hold the value before any change. It is not needed
	// for a StopReferring, nor for a Take of a foreign key's value.
	Holders int64
	// Referrers is how many rows refer to it before any change. Only a GiveUp needs it.
	Referrers int64
}

// The fields of a change.
const (
	changeID = iota
	changeFirstEffect
	changeEndEffect
	changeRejected
	changeMark // see sort.go
	changeFields
)

// The fields of an effect.
const (
	effectChange = iota
	effectValue
	effectAction
	effectNext // with the same value and action, or 0
	effectFields
)

// The fields of a value. From valueCount on, there is one for each action.
const (
	valueUnique = iota
	valueHolders
	valueReferrers
	valueCount                              // of the effects whose change isn't rejected
	valueFirst  = valueCount + int(actions) // the head of the list of effects, the latest first
	valueMark   = valueFirst + int(actions) // see sort.go
	valueFields = valueMark + int(actions)
)

// A Graph is a set of changes, no two of them for one row. It must be closed.
type Graph struct {
	memory                   int
	changes, effects, values *array
	valueByHash              *spill.Map
}

// New returns an empty Graph that holds about so many bytes in memory.
func New(memory int) *Graph {
	return &Graph{
		memory:      memory,
		changes:     newArray(changeFields, memory/12),
		effects:     newArray(effectFields, memory/5),
		values:      newArray(valueFields, memory/2),
		valueByHash: spill.NewMap(memory / 6),
	}
}

// Close frees the memory and the disk space.
func (g *Graph) Close() {
	g.changes.close()
	g.effects.close()
	g.values.close()
	g.valueByHash.Close()
}

func (g *Graph) err() error {
	return cmp.Or(g.changes.err(), g.effects.err(), g.values.err(), g.valueByHash.Err())
}

// Add takes a change under the caller's own id, which must fit in 31 bits.
// Of two changes that want the same unique value, the one that was added first gets it.
func (g *Graph) Add(id int64, effects []Effect) {
	first := g.effects.len + 1
	change := g.changes.push(id, first, first+int64(len(effects)))
	for _, e := range effects {
		value := g.valueOf(e)
		list := valueFirst + int(e.Action)
		effect := g.effects.push(change, value, int64(e.Action), g.values.get(value, list))
		g.values.set(value, list, effect)
		g.values.add(value, valueCount+int(e.Action), 1)
	}
}

// valueOf returns the number of an effect's value, and notes what the effect knows of it.
func (g *Graph) valueOf(e Effect) int64 {
	value, known := g.valueByHash.Get(e.Value)
	if !known {
		value = g.values.push()
		g.valueByHash.Put(e.Value, value)
	}
	if e.Unique {
		g.values.set(value, valueUnique, 1)
	}
	g.values.set(value, valueHolders, max(e.Holders, g.values.get(value, valueHolders)))
	g.values.set(value, valueReferrers, max(e.Referrers, g.values.get(value, valueReferrers)))
	return value
}

func (g *Graph) isUnique(value int64) bool { return g.values.get(value, valueUnique) == 1 }

func (g *Graph) isRejected(change int64) bool { return g.changes.get(change, changeRejected) == 1 }

// count is how many changes have an action on a value, leaving out rejected ones.
func (g *Graph) count(value int64, action Action) int64 {
	return g.values.get(value, valueCount+int(action))
}

// stayingHolders is how many rows hold a value now, and keep it.
func (g *Graph) stayingHolders(value int64) int64 {
	return max(g.values.get(value, valueHolders)-g.count(value, GiveUp), 0)
}

// stayingReferrers is how many rows refer to a value now, and go on doing so.
func (g *Graph) stayingReferrers(value int64) int64 {
	return max(g.values.get(value, valueReferrers)-g.count(value, StopReferring), 0)
}

// doing yields the changes that have an action on a value and aren't rejected, the latest first.
func (g *Graph) doing(value int64, action Action) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for effect := g.values.get(value, valueFirst+int(action)); effect != 0; effect = g.effects.get(effect, effectNext) {
			change := g.effects.get(effect, effectChange)
			if !g.isRejected(change) && !yield(change) {
				return
			}
		}
	}
}
