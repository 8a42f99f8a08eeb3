package order

import (
	"cmp"
	"iter"
)

// Reject takes out changes until the others, made together, break no constraint.
//
// Some changes are impossible: one that takes a unique value from a row that
// keeps it, or refers to a parent that nothing makes. Others only contend: two
// want one unique value, or one refers to a parent that the other removes. The
// impossible ones go first, so that no change loses to a rival that can't go in.
func (g *Graph) Reject() error {
	g.valueByHash.Close() // only Add needs it
	r := rejection{graph: g, suspect: newArray(1, g.memory/48), contended: newArray(1, g.memory/48)}
	defer r.suspect.close()
	defer r.contended.close()
	for value := g.values.len; value > 0; value-- {
		r.suspect.push(value)
	}
	for r.suspect.len+r.contended.len > 0 && r.err() == nil {
		if r.suspect.len > 0 {
			r.rejectImpossible(r.suspect.pop())
		} else {
			r.rejectLosers(r.contended.pop())
		}
	}
	return r.err()
}

// Rejected yields the ids of the changes that Reject has taken out, in the order of Add.
func (g *Graph) Rejected() iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		for change := int64(1); change <= g.changes.len; change++ {
			rejected, id := g.isRejected(change), g.changes.get(change, changeID)
			if err := g.err(); err != nil {
				yield(0, err)
				return
			}
			if rejected && !yield(id, nil) {
				return
			}
		}
	}
}

// A rejection holds the values that are still to be looked at.
type rejection struct {
	graph *Graph
	// suspect values are for rejectImpossible, and contended ones for rejectLosers.
	suspect, contended *array
}

func (r rejection) err() error { return cmp.Or(r.graph.err(), r.suspect.err(), r.contended.err()) }

// rejectImpossible rejects the changes to a value that no order could let in.
// If changes only compete for the value, it leaves it for rejectLosers.
func (r rejection) rejectImpossible(value int64) {
	g := r.graph
	unique := g.isUnique(value)
	switch {
	case unique && g.stayingHolders(value) > 0:
		r.rejectAllBut(0, value, Take)
	case unique && g.count(value, Take) > 1:
		r.contended.push(value)
	case unique || g.endsWithHolder(value): // no constraint is broken
	// In the remaining cases, a foreign key's value ends up without a parent.
	case g.count(value, GiveUp) == 0:
		r.rejectAllBut(0, value, Refer)
	case g.stayingReferrers(value) > 0:
		r.rejectAllBut(0, value, GiveUp)
	case g.count(value, Refer) > 0:
		r.contended.push(value)
	}
}

// rejectLosers gives a unique value to the first that wants it, and keeps a parent for a new child.
func (r rejection) rejectLosers(value int64) {
	g := r.graph
	switch {
	case g.isUnique(value):
		r.rejectAllBut(1, value, Take)
	case g.count(value, Refer) > 0 && !g.endsWithHolder(value):
		r.rejectAllBut(0, value, GiveUp)
	}
}

func (g *Graph) endsWithHolder(value int64) bool {
	return g.stayingHolders(value)+g.count(value, Take) > 0
}

// rejectAllBut rejects the changes that have an action on a value, except for the earliest few: spared says how many.
func (r rejection) rejectAllBut(spared, value int64, action Action) {
	// Walking a long list again and again, only to find it done, would take quadratic time.
	if r.graph.count(value, action) <= spared {
		return
	}
	for change := range r.graph.doing(value, action) {
		r.reject(change)
		if r.graph.count(value, action) <= spared {
			return
		}
	}
}

func (r rejection) reject(change int64) {
	g := r.graph
	g.changes.set(change, changeRejected, 1)
	for effect := g.changes.get(change, changeFirstEffect); effect < g.changes.get(change, changeEndEffect); effect++ {
		value := g.effects.get(effect, effectValue)
		g.values.add(value, valueCount+int(g.effects.get(effect, effectAction)), -1)
		r.suspect.push(value)
	}
}
