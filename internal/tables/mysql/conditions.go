package mysql

import (
	"strconv"
	"strings"

	"syncpipe/internal/tables"
)

// In adds a condition that holds for the rows with these keys, as the columns' collations see it.
func (s *Statement) In(columns []*tables.Column, keys ...tables.Key) *Statement {
	if len(columns) == 1 {
		s.Add(columns[0].Quoted(), " IN (")
		for i, key := range keys {
			text, _ := tables.CutPacked(string(key))
			s.Separate(i, ",").operand(columns[0], text)
		}
		return s.Add(")")
	}
	// MariaDB scans the whole table for (a,b) IN ((1,2)).
	s.Add("(")
	for i, key := range keys {
		s.Separate(i, " OR ")
		for j, field := range key.Fields(columns) {
			s.Separate(j, " AND ").Add(columns[j].Quoted(), "=").operand(columns[j], field.Text)
		}
	}
	return s.Add(")")
}

// After adds a condition for the rows that sort after a key of Ordered columns.
func (s *Statement) After(columns []*tables.Column, key tables.Key) *Statement {
	return s.compareKey(columns, key, ">", ">")
}

// UpTo adds a condition for the rows that don't sort after a key of Ordered columns.
func (s *Statement) UpTo(columns []*tables.Column, key tables.Key) *Statement {
	return s.compareKey(columns, key, "<", "<=")
}

// compareKey writes (a>x OR a=x AND (b>y)), because (a,b) > (x,y) uses no index.
// lastOperator is for the key's last column.
func (s *Statement) compareKey(columns []*tables.Column, key tables.Key, operator, lastOperator string) *Statement {
	text, rest := tables.CutPacked(string(key))
	s.Add("(")
	if len(columns) == 1 {
		return s.compareColumn(columns[0], lastOperator, text).Add(")")
	}
	s.compareColumn(columns[0], operator, text).Add(" OR ")
	s.compareColumn(columns[0], "=", text).Add(" AND ")
	return s.compareKey(columns[1:], tables.Key(rest), operator, lastOperator).Add(")")
}

// maxEnumList is the longest ENUM whose ranges are spelled as lists.
const maxEnumList = 900

// compareColumn spells a range of an ENUM as a list of ordinals, since its index serves only equality.
func (s *Statement) compareColumn(c *tables.Column, operator, text string) *Statement {
	members := strings.Count(c.Type, ",") + 1 // commas inside values make this too high, which does no harm
	bound, err := strconv.Atoi(text)
	isEnumRange := c.Base == "enum" && operator != "=" && err == nil
	if !isEnumRange || members > maxEnumList {
		return s.Add(c.Quoted(), operator).operand(c, text)
	}
	first, last := 0, members // ordinal 0 is the empty string that stands for an invalid value
	switch operator {
	case ">":
		first = bound + 1
	case "<":
		last = min(last, bound-1)
	case "<=":
		last = min(last, bound)
	}
	if first > last {
		return s.Add("FALSE")
	}
	s.Add(c.Quoted(), " IN (")
	for ordinal := first; ordinal <= last; ordinal++ {
		s.Separate(ordinal-first, ",").Add(strconv.Itoa(ordinal))
	}
	return s.Add(")")
}
