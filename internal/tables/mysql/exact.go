package mysql

import (
	"strings"

	"syncpipe/internal/tables"
)

// ExactHash is an expression that two rows of one table share only if these columns hold the same bytes,
// whatever their collations say. Each string stands by its own hash, so that no row outgrows max_allowed_packet.
func ExactHash(columns []*tables.Column) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		value := Select(c)
		if !c.Numeric() && c.Class != tables.Time {
			value = "SHA2(" + value + ",256)"
		}
		parts[i] = "ISNULL(" + c.Quoted() + ")," + value
	}
	return "SHA2(CONCAT_WS(','," + strings.Join(parts, ",") + "),256)"
}

// UTF8Text is an expression for a text in the bytes that a record has for it.
func UTF8Text(c *tables.Column) string {
	if c.UTF8() {
		return c.Quoted()
	}
	text := "CAST(" + c.Quoted() + " AS CHAR)"
	if MayBeLossy(c) {
		return "IFNULL(" + lossyBytes(c) + "," + AsBytes(text) + ")"
	}
	return text
}

// maxList stays below the 1,000 values at which MariaDB turns a list into a join.
const maxList = 900

// AnyOf adds a condition that an expression has one of so many values. add appends one of them.
func (s *Statement) AnyOf(expression string, values int, add func(i int)) *Statement {
	s.Add("(")
	for first := 0; first < values; first += maxList {
		s.Separate(first, " OR ").Add(expression, " IN (")
		for i := first; i < min(first+maxList, values); i++ {
			s.Separate(i-first, ",")
			add(i)
		}
		s.Add(")")
	}
	return s.Add(")")
}
