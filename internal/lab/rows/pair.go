// Package rows makes random pairs of MySQL tables whose differences are known,
// and reads tables back. It shares no code with the product, whose oracle it is.
package rows

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Side is one of the two copies of a table.
type Side int

// The sides.
const (
	Source Side = iota
	Target
)

func (s Side) String() string { return [...]string{"source", "target"}[s] }

// A Value is the content of a column, in the one spelling that equal values share.
type Value struct {
	Text string
	Null bool
}

// A Row has a value for each column of its Pair.
type Row []Value

func (r Row) String() string {
	parts := make([]string, len(r))
	for i, v := range r {
		if parts[i] = strconv.Quote(v.Text); v.Null {
			parts[i] = "NULL"
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// A Column is a column that both sides have.
type Column struct {
	Name string
	domain
	nullable, unique bool
}

// Parse reads a value as a server or a record spells it.
func (c Column) Parse(text string) Value { return Value{Text: c.canonical(text)} }

// A Pair is a table on both sides.
type Pair struct {
	Name string
	// The first KeyLength of the Columns are the key.
	Columns   []Column
	KeyLength int
	Rows      [2][]Row
	// RespellsJSON says that a table without a key keeps as text in the target what the source prints in its own way.
	// A create counts the copies in one spelling, so its number is not foreseen.
	RespellsJSON bool

	// definitions holds the lines of each side's CREATE TABLE.
	definitions [2][]string
}

// A Difference is what a finder has to report about one key.
type Difference struct {
	Op               string
	Key, OldKey, Row Row
	// Without a key, Copies is how many of the row the source has, and Surplus how many more the target has.
	Copies, Surplus int
}

func (d Difference) String() string {
	if d.Key == nil {
		return fmt.Sprintf("%s %v to hold %d, with %d too many", d.Op, d.Row, d.Copies, d.Surplus)
	}
	text := d.Op + " " + d.Key.String()
	if d.OldKey != nil {
		text += " for " + d.OldKey.String()
	}
	if d.Row != nil {
		text += " as " + d.Row.String()
	}
	return text
}

// Differences lists what sets the sides apart. Two keys name the same row if
// the target's collations say so.
func (p *Pair) Differences() []Difference {
	if p.KeyLength == 0 {
		return p.differingCopies()
	}
	unmatched := map[string]Row{}
	for _, row := range p.Rows[Target] {
		unmatched[p.identity(row, Target)] = row
	}
	var found []Difference
	for _, row := range p.Rows[Source] {
		identity, key := p.identity(row, Target), row[:p.KeyLength]
		old, exists := unmatched[identity]
		delete(unmatched, identity)
		switch {
		case !exists:
			found = append(found, Difference{Op: "create", Key: key, Row: row})
		case !slices.Equal(key, old[:p.KeyLength]):
			found = append(found, Difference{Op: "update", Key: key, OldKey: old[:p.KeyLength], Row: row})
		case !slices.Equal(row, old):
			found = append(found, Difference{Op: "update", Key: key, Row: row})
		}
	}
	for _, row := range unmatched {
		found = append(found, Difference{Op: "delete", Key: row[:p.KeyLength]})
	}
	return found
}

// identity is alike for two rows whose keys any of these sides could take for equal.
func (p *Pair) identity(row Row, sides ...Side) string {
	key := slices.Clone(row[:p.KeyLength])
	for i := range key {
		for _, side := range sides {
			key[i].Text = p.Columns[i].collations[side].fold(key[i].Text)
		}
	}
	return key.String()
}
