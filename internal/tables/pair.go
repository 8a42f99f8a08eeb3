package tables

import "slices"

// A Pair is a column of one side, and the column of the same name on the other.
type Pair struct {
	Own, Other *Column
}

// Both reports whether a test holds for both columns.
func (p Pair) Both(test func(*Column) bool) bool { return test(p.Own) && test(p.Other) }

// ComparedByValue reports whether the two servers may spell equal values differently, as with JSON.
// Their hashes then prove nothing, and the client has to compare the values themselves.
func (p Pair) ComparedByValue() bool {
	switch {
	case p.Both((*Column).IsSet):
		// A SET prints its members in the order of its definition.
		own, other := p.Own.Members(), p.Other.Members()
		return !slices.Equal(commonMembers(own, other), commonMembers(other, own))
	case p.Both((*Column).IsExactNumber), p.Both(isString), p.Both(hasDate):
		return false
	case p.Own.Class == Time:
		return p.Own.Base != p.Other.Base
	}
	bothFloat := p.Own.Class == Float && p.Other.Class == Float
	return !bothFloat
}

func isString(c *Column) bool { return c.Class == Text || c.Class == Binary }
func hasDate(c *Column) bool  { return c.Class == Time && c.Base != "time" }

// commonMembers returns what both lists have, in a's order.
func commonMembers(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(member string) bool { return !slices.Contains(b, member) })
}

// SortsAlike reports whether the two columns are sure to sort their values in the same order.
// sameRelease says that the servers are of one kind and version: a collation may change between releases.
func (p Pair) SortsAlike(sameRelease bool) bool {
	switch {
	case p.Own.Listed() || p.Other.Listed():
		return p.Own.Type == p.Other.Type
	case p.Own.Class == Text:
		return sameRelease && p.Own.Collation == p.Other.Collation && p.Own.Base == p.Other.Base
	}
	return p.Own.Base == p.Other.Base || p.Both((*Column).IsPlainInteger)
}

// Pairs is a list of paired columns.
type Pairs []Pair

// Own returns this side's columns.
func (pairs Pairs) Own() []*Column {
	columns := make([]*Column, len(pairs))
	for i, p := range pairs {
		columns[i] = p.Own
	}
	return columns
}

// Flipped returns the pairs as the other side sees them.
func (pairs Pairs) Flipped() Pairs {
	flipped := make(Pairs, len(pairs))
	for i, p := range pairs {
		flipped[i] = Pair{Own: p.Other, Other: p.Own}
	}
	return flipped
}

// ByComparison separates the pairs that a hash can compare from those that are compared by value.
func (pairs Pairs) ByComparison() (byHash, byValue Pairs) {
	for _, p := range pairs {
		if p.ComparedByValue() {
			byValue = append(byValue, p)
		} else {
			byHash = append(byHash, p)
		}
	}
	return byHash, byValue
}
