// Package cascades works out where foreign keys carry a change, since no change log tells of that.
//
// A parent that gives up a value names its children: they are the rows that still refer
// to the value on the other side. Their own children are found in the same way. Where
// that trail can't be followed, the tables at its end must be compared whole.
package cascades

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// A Table is a unit of the job, or else a table on one side that is outside the job.
type Table struct {
	Unit string
	// Side and Name are set in place of Unit.
	Side int
	Name tables.Name
}

// A Link is a foreign key that either side has. Between two units it counts
// for both sides, since a repair carries the effects of one's keys to the other.
type Link struct {
	Parent, Child               Table
	ParentColumns, ChildColumns []string
	// OnSide says which sides have it.
	OnSide [2]bool
	// Acts says that the parent's change can alter a child, and deletes that it can remove one.
	Acts, deletes bool
	// Clears says that it can set the child's columns to NULL, and Copies that it can give them the parent's new values.
	Clears, Copies bool

	// The rest is set by Trace.

	// Searchable says that the children can be found by their values.
	Searchable bool
	// Chained says that another cascade can take the parent's value away, and so set this one off.
	Chained bool
	// Untraced are the units to compare whole when the parent gives up a value.
	Untraced []string
}

// A Graph has the links that lead to the units of a job.
type Graph struct {
	byParent, byChild map[Table][]*Link
}

// New returns a Graph without links.
func New() *Graph { return &Graph{byParent: map[Table][]*Link{}, byChild: map[Table][]*Link{}} }

// Add takes a foreign key of one side.
func (g *Graph) Add(side int, parent, child Table, key *tables.ForeignKey) {
	at := slices.IndexFunc(g.byChild[child], func(l *Link) bool {
		return l.Parent == parent && slices.EqualFunc(l.ParentColumns, key.ParentColumns, strings.EqualFold) &&
			slices.EqualFunc(l.ChildColumns, key.ChildColumns, strings.EqualFold)
	})
	if at < 0 {
		link := &Link{Parent: parent, Child: child, ParentColumns: key.ParentColumns, ChildColumns: key.ChildColumns}
		at = len(g.byChild[child])
		g.byChild[child], g.byParent[parent] = append(g.byChild[child], link), append(g.byParent[parent], link)
	}
	link := g.byChild[child][at]
	link.OnSide[side] = true
	link.Acts = link.Acts || !key.OnDelete.Restricts() || !key.OnUpdate.Restricts()
	link.deletes = link.deletes || key.OnDelete == tables.Cascade
	link.Clears = link.Clears || clears(key.OnDelete) || clears(key.OnUpdate)
	link.Copies = link.Copies || key.OnUpdate == tables.Cascade
}

func clears(rule tables.Rule) bool { return rule != tables.Cascade && !rule.Restricts() }

// From returns the links by which other rows refer to a table.
func (g *Graph) From(parent Table) []*Link { return g.byParent[parent] }

// setsOff reports whether what a link does to its child can start the next one, of which that is the parent.
func (l *Link) setsOff(next *Link) bool {
	isReferenced := func(column string) bool {
		return slices.ContainsFunc(next.ParentColumns, func(other string) bool { return strings.EqualFold(column, other) })
	}
	return l.Acts && next.Acts && (l.deletes || slices.ContainsFunc(l.ChildColumns, isReferenced))
}

// Trace comes after the last Add. searchable reports whether a link's children can be found by their
// values, and continues whether the values that its parents have lost to a cascade can be read.
func (g *Graph) Trace(searchable, continues func(*Link) bool) {
	for _, links := range g.byChild {
		for _, link := range links {
			link.Searchable = link.Child.Unit != "" && searchable(link)
			link.Chained = slices.ContainsFunc(g.byChild[link.Parent], func(earlier *Link) bool { return earlier.setsOff(link) })
		}
	}
	type step struct {
		link   *Link
		traced bool
	}
	for _, links := range g.byChild {
		for _, first := range links {
			seen := map[step]bool{}
			for steps := []step{{first, first.Searchable}}; first.Acts && len(steps) > 0; steps = steps[1:] {
				now := steps[0]
				if seen[now] {
					continue
				}
				seen[now] = true
				if unit := now.link.Child.Unit; !now.traced && unit != "" && !slices.Contains(first.Untraced, unit) {
					first.Untraced = append(first.Untraced, unit)
				}
				for _, next := range g.byParent[now.link.Child] {
					if now.link.setsOff(next) {
						steps = append(steps, step{next, now.traced && next.Searchable && continues(next)})
					}
				}
			}
		}
	}
}

// Reach returns the units that any change to a table could alter, its own included.
func (g *Graph) Reach(table Table) []string {
	var units []string
	if table.Unit != "" {
		units = append(units, table.Unit)
	}
	seen := map[*Link]bool{}
	for links := slices.Clone(g.byParent[table]); len(links) > 0; links = links[1:] {
		link := links[0]
		if seen[link] || !link.Acts {
			continue
		}
		seen[link] = true
		if unit := link.Child.Unit; unit != "" && !slices.Contains(units, unit) {
			units = append(units, unit)
		}
		for _, next := range g.byParent[link.Child] {
			if link.setsOff(next) {
				links = append(links, next)
			}
		}
	}
	return units
}

// HasParentOutside reports whether a unit refers to a table outside the job.
func (g *Graph) HasParentOutside(unit string) bool {
	return slices.ContainsFunc(g.byChild[Table{Unit: unit}], func(l *Link) bool { return l.Parent.Unit == "" })
}
