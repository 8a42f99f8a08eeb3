package rows

import (
	"math/rand/v2"
	"slices"

	"syncpipe/internal/lab/mysqld"
)

// Keyless is like Random for a table without a key, in which rows repeat, and some differ only as no collation sees it.
func Keyless(r *rand.Rand, flavours [2]mysqld.Flavour) *Pair {
	g := generator{r, flavours}
	p := &Pair{Name: pick(g, "log", "order", "größe?")}
	names := []string{"c0", "whole", "a b", "back`tick", "why?", "größe", "it's", "1"}
	shuffle(g, names)
	for _, name := range names[:pick(g, 1, 2, 3, 5, 8)] {
		p.Columns = append(p.Columns, Column{Name: name, domain: g.valueDomain(), nullable: g.oneIn(2)})
	}
	p.RespellsJSON = slices.ContainsFunc(p.Columns, func(c Column) bool {
		return c.types[Source] == "json" && !g.isMariaDB(Source) && (c.types[Target] != "json" || g.isMariaDB(Target))
	})
	generated := g.oneIn(4)
	for side := range p.definitions {
		var lines []string
		if generated {
			lines = append(lines, "computed int AS (6*7) VIRTUAL")
		}
		for _, c := range p.Columns {
			null := " NOT NULL"
			if c.nullable {
				null = " NULL"
			}
			lines = append(lines, quote(c.Name)+" "+c.types[side]+null)
		}
		if Side(side) == Target {
			lines = append(lines, loadedColumn+" bool NOT NULL DEFAULT FALSE")
		}
		shuffle(g, lines)
		p.definitions[side] = lines
	}
	rarity := pick(g, 2, 5, 20)
	for _, row := range g.similarRows(p, pick(g, 3, 30, 150)) {
		copies := pick(g, 1, 1, 1, 2, 3, 4)
		for side := range p.Rows {
			if g.oneIn(rarity) {
				copies = g.IntN(5)
			}
			p.Rows[side] = append(p.Rows[side], slices.Repeat([]Row{row}, copies)...)
		}
	}
	for side := range p.Rows {
		shuffle(g, p.Rows[side])
	}
	return p
}

// similarRows returns rows of which many differ from another in one value.
func (g generator) similarRows(p *Pair, n int) []Row {
	rows := make([]Row, n)
	for i := range rows {
		if i == 0 || g.oneIn(2) {
			for _, c := range p.Columns {
				rows[i] = append(rows[i], g.value(c))
			}
			continue
		}
		rows[i] = slices.Clone(pick(g, rows[:i]...))
		at := g.IntN(len(p.Columns))
		if c := p.Columns[at]; c.collations[Target] != "" && !rows[i][at].Null {
			rows[i][at].Text = g.respell(c.domain, rows[i][at].Text)
		} else {
			rows[i][at] = g.value(c)
		}
	}
	return rows
}

// differingCopies is Differences for a table without a key.
func (p *Pair) differingCopies() []Difference {
	rows, counts := map[string]Row{}, [2]map[string]int{{}, {}}
	for side := range p.Rows {
		for _, row := range p.Rows[side] {
			rows[row.String()] = row
			counts[side][row.String()]++
		}
	}
	var found []Difference
	for text, row := range rows {
		switch wanted, held := counts[Source][text], counts[Target][text]; {
		case held < wanted && p.RespellsJSON:
			found = append(found, Difference{Op: "create", Row: row})
		case held < wanted:
			found = append(found, Difference{Op: "create", Row: row, Copies: wanted})
		case held > wanted:
			found = append(found, Difference{Op: "delete", Row: row, Copies: wanted, Surplus: held - wanted})
		}
	}
	return found
}
