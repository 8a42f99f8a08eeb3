package rows

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A reference is a column that holds the key of a row of parent.
type reference struct {
	column int
	parent *Pair
}

// Related returns tables that refer to earlier ones and to themselves. Each
// side is whole on its own, but rows have come, gone, moved to other parents
// and passed their unique values on.
func Related(r *rand.Rand) []*Pair {
	g := generator{Rand: r}
	names := []string{"a", "b", "c", "d"} // whose order is no hint
	shuffle(g, names)
	var pairs []*Pair
	for _, name := range names[:2+g.IntN(3)] {
		p := &Pair{Name: name, KeyLength: 1, Columns: []Column{{Name: "id", domain: g.id()}, g.uniqueColumn(), {Name: "note", domain: g.id()}}}
		var references []reference
		for i, parent := range append(slices.Clone(pairs), p) {
			if i == len(pairs)-1 || g.oneIn(2) {
				references = append(references, reference{len(p.Columns), parent})
				p.Columns = append(p.Columns, Column{Name: parent.Name + "_id", domain: g.id(), nullable: parent == p || g.oneIn(2)})
			}
		}
		g.define(p)
		for _, ref := range references {
			c, action := p.Columns[ref.column], pick(g, "CASCADE", "CASCADE", "RESTRICT")
			if c.nullable && g.oneIn(4) {
				action = "SET NULL"
			}
			line := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (id) ON DELETE %s", c.Name, ref.parent.Name, action)
			for side := range p.definitions {
				p.definitions[side] = append(p.definitions[side], line)
			}
		}
		g.populate(p, references)
		pairs = append(pairs, p)
	}
	return pairs
}

func (g generator) id() domain {
	d := g.domain("int")
	d.draw = func() string { return fmt.Sprint(g.IntN(1000)) }
	return d
}

// populate lets a row refer only to rows made before it, so there are no cycles.
func (g generator) populate(p *Pair, references []reference) {
	rarity := pick(g, 4, 10)
	for i, row := range g.rows(p, pick(g, 8, 40)) {
		// The first row is on both sides, so that every child has a parent to choose.
		sides := []Side{Source, Target}
		if i > 0 && g.oneIn(rarity/2) {
			sides = []Side{pick(g, sides...)}
		}
		for _, side := range sides {
			row = slices.Clone(row)
			for _, ref := range references {
				parents := ref.parent.Rows[side]
				fits := slices.ContainsFunc(parents, func(parent Row) bool { return parent[0] == row[ref.column] })
				switch {
				case len(parents) == 0:
					row[ref.column] = Value{Null: true}
				case !fits && !row[ref.column].Null || g.oneIn(rarity):
					row[ref.column] = pick(g, parents...)[0]
				}
			}
			p.Rows[side] = append(p.Rows[side], row)
		}
	}
	const code, note = 1, 2
	for _, row := range p.Rows[Target] {
		if g.oneIn(rarity) {
			row[note] = g.value(p.Columns[note])
		}
		if other := pick(g, p.Rows[Target]...); g.oneIn(rarity) {
			row[code], other[code] = other[code], row[code]
		}
	}
}
