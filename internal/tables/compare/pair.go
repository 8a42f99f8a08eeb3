package compare

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// A pair is a column of one side, and its namesake on the other.
type pair struct {
	own, other *tables.Column
}

func owns(pairs []pair) []*tables.Column {
	columns := make([]*tables.Column, len(pairs))
	for i, p := range pairs {
		columns[i] = p.own
	}
	return columns
}

func flipped(pairs []pair) []pair {
	out := make([]pair, len(pairs))
	for i, p := range pairs {
		out[i] = pair{p.other, p.own}
	}
	return out
}

func (p pair) both(is func(*tables.Column) bool) bool { return is(p.own) && is(p.other) }

func isExact(c *tables.Column) bool  { return c.Class == tables.Integer || c.Class == tables.Decimal }
func isString(c *tables.Column) bool { return c.Class == tables.Text || c.Class == tables.Binary }
func isSet(c *tables.Column) bool    { return c.Base == "set" }
func isDated(c *tables.Column) bool  { return c.Class == tables.Time && c.Base != "time" }

// loose reports whether equal values may hash differently, so that the client must judge.
func (p pair) loose() bool {
	switch {
	case p.both(isSet):
		own, other := p.own.Members(), p.other.Members()
		return !slices.Equal(shared(own, other), shared(other, own))
	case p.both(isExact), p.both(isString), p.both(isDated):
		return false
	case p.own.Class == tables.Time:
		return p.own.Base != p.other.Base
	}
	return p.own.Class != tables.Float || p.other.Class != tables.Float
}

// shared returns, in a's order, what both lists have.
func shared(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(member string) bool { return !slices.Contains(b, member) })
}

// padding is what makes own's text as wide as other's, for 1.5 against 1.50.
func (p pair) padding() string {
	if p.loose() {
		return ""
	}
	padding := ""
	if p.own.Base == "date" && p.other.Base != "date" {
		padding = " 00:00:00"
	}
	if own := max(p.own.Scale, 0); own < p.other.Scale {
		if own == 0 {
			padding += "."
		}
		padding += strings.Repeat("0", p.other.Scale-own)
	}
	return padding
}

// sortsAlike reports whether a bound cuts both columns at the same place.
// sameBuild says that the servers are of one kind and version.
func (p pair) sortsAlike(sameBuild bool) bool {
	switch {
	case p.own.Listed() || p.other.Listed():
		return p.own.Type == p.other.Type
	case p.own.Class == tables.Text:
		return sameBuild && p.own.Collation == p.other.Collation && p.own.Base == p.other.Base
	}
	return p.own.Base == p.other.Base || p.both(isCounter)
}

// isCounter reports whether a column takes every whole number as it is, unlike a YEAR.
func isCounter(c *tables.Column) bool {
	return strings.HasSuffix(c.Base, "int") && c.Class == tables.Integer
}
