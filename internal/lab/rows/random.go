package rows

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"syncpipe/internal/lab/mysqld"
)

// Random returns a table of a random schema, whose target has drifted.
// flavours are the two servers', for each has collations of its own.
func Random(r *rand.Rand, flavours [2]mysqld.Flavour) *Pair {
	g := generator{r, flavours}
	p := &Pair{Name: pick(g, "t", "order", "a b", "größe?"), KeyLength: pick(g, 1, 1, 2, 3)}
	names := []string{"id", "key", "a b", "back`tick", "why?", "größe", "it's", "1", "a.b", "Name", "n", "h", "k", "50%"}
	shuffle(g, names)
	for _, name := range names[:p.KeyLength] {
		p.Columns = append(p.Columns, Column{Name: name, domain: g.keyDomain()})
	}
	for _, name := range names[p.KeyLength:][:g.IntN(9)] {
		p.Columns = append(p.Columns, Column{Name: name, domain: g.valueDomain(), nullable: g.oneIn(2)})
	}
	if g.oneIn(3) {
		p.Columns = append(p.Columns, g.uniqueColumn())
	}
	g.define(p)
	g.drift(p, g.rows(p, pick(g, 3, 30, 150, 150, 600)))
	return p
}

func shuffle[T any](g generator, list []T) {
	g.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

// uniqueColumn never draws a value twice.
func (g generator) uniqueColumn() Column {
	// A swap needs a third value of the type to go through.
	shape := pick(g, [2]string{"int", "%d"}, [2]string{"smallint unsigned", "%d"}, [2]string{"double", "%d.5"}, [2]string{"decimal(4,4)", "0.%03d1"},
		[2]string{"varchar(12)", "%d"}, [2]string{"char(3)", "%d"}, [2]string{"binary(3)", "%03d"}, [2]string{"date", "2%03d-01-01"})
	d, drawn := g.domain(shape[0]), 0
	d.draw = func() string {
		drawn++
		return fmt.Sprintf(shape[1], drawn)
	}
	return Column{Name: "code", domain: d, nullable: g.oneIn(2), unique: true}
}

// define lays the columns out, in another order on each side.
func (g generator) define(p *Pair) {
	index, generated := pick(g, "PRIMARY KEY", "PRIMARY KEY", "UNIQUE KEY"), g.oneIn(4)
	for side := range p.definitions {
		var lines, indexes []string
		for _, c := range p.Columns {
			line := quote(c.Name) + " " + c.types[side] + " NOT NULL"
			if c.nullable {
				line = quote(c.Name) + " " + c.types[side] + pick(g, " NULL", " NULL", " NULL", " NULL INVISIBLE")
			}
			if g.flavours[side] == mysqld.MySQL57 {
				line = strings.TrimSuffix(line, " INVISIBLE")
			}
			if lines = append(lines, line); c.unique {
				index, indexes = "PRIMARY KEY", append(indexes, "UNIQUE KEY ("+quote(c.Name)+")")
			}
		}
		if generated {
			lines = append(lines, "computed int AS (6*7) "+pick(g, "VIRTUAL", "STORED"))
		}
		if Side(side) == Target {
			lines = append(lines, loadedColumn+" bool NOT NULL DEFAULT FALSE")
		}
		shuffle(g, lines)
		key := slices.Clone(p.Columns[:p.KeyLength])
		if g.oneIn(8) {
			slices.Reverse(key)
		}
		direction := pick(g, "", "", "", "", " DESC")
		p.definitions[side] = slices.Concat(lines, []string{index + " (" + names(key) + direction + ")"}, indexes)
	}
}

func (g generator) value(c Column) Value {
	if c.nullable && g.oneIn(4) {
		return Value{Null: true}
	}
	return c.Parse(c.draw())
}

// rows returns up to n rows whose keys differ on both sides.
func (g generator) rows(p *Pair, n int) []Row {
	var rows []Row
	taken := map[string]bool{}
	for range n {
		row := make(Row, len(p.Columns))
		for i, c := range p.Columns {
			row[i] = g.value(c)
		}
		if len(rows) > 0 { // so that blocks end among keys that start alike
			copy(row[:g.IntN(p.KeyLength)], pick(g, rows...))
		}
		if identity := p.identity(row, Source, Target); !taken[identity] {
			taken[identity], rows = true, append(rows, row)
		}
	}
	return rows
}

// drift deals the rows out to the sides, and damages some in the target.
func (g generator) drift(p *Pair, rows []Row) {
	rarity := pick(g, 5, 20, 20, 100)
	// In the order of their keys' text, a run of rows is often a gap in a table.
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(a.String(), b.String()) })
	for side := range p.Rows {
		from := g.IntN(len(rows))
		gap := pick(g, [2]int{from, from + len(rows)/3}, [2]int{0, from}, [2]int{from, len(rows)}, [2]int{0, len(rows)})
		hasGap := g.oneIn(4)
		for i, row := range rows {
			if inGap := hasGap && gap[0] <= i && i < gap[1]; !inGap && !g.oneIn(rarity) {
				p.Rows[side] = append(p.Rows[side], slices.Clone(row))
			}
		}
	}
	target := p.Rows[Target]
	for i, row := range target {
		for j, c := range p.Columns {
			switch other := pick(g, target[max(i-1, 0)], pick(g, target...)); {
			case !g.oneIn(rarity * (1 + len(p.Columns)/3)):
			case j < p.KeyLength:
				g.respellKey(p, row, j)
			case c.unique || g.oneIn(2):
				row[j], other[j] = other[j], row[j]
			default:
				row[j] = g.value(c)
			}
		}
	}
}

// respellKey changes a key only so far that it can't become another row's.
func (g generator) respellKey(p *Pair, row Row, column int) {
	c := p.Columns[column]
	if c.collations[Target] == "" {
		return
	}
	respelled := slices.Clone(row)
	respelled[column].Text = g.respell(c.domain, row[column].Text)
	if p.identity(respelled, Source, Target) == p.identity(row, Source, Target) {
		copy(row, respelled)
	}
}
