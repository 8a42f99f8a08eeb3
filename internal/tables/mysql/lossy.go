package mysql

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// Text travels as utf8mb4. A value is lossy if it has bytes that would not come back from that trip.

// MayBeLossy reports whether a column's character set has such bytes.
func MayBeLossy(c *tables.Column) bool { return c.Charset != "" && c.Charset != "latin1" && !c.UTF8() }

// IsLossy is an expression that is 1 if the value of any of the columns is lossy.
func IsLossy(columns ...*tables.Column) string {
	var tests []string
	for _, c := range columns {
		if MayBeLossy(c) {
			roundTrip := fmt.Sprintf("CONVERT(CONVERT(%s USING utf8mb4) USING %s)", c.Quoted(), c.Charset)
			tests = append(tests, "NOT("+AsBytes(roundTrip)+"<=>"+AsBytes(c.Quoted())+")")
		}
	}
	if len(tests) == 0 {
		return "0"
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// AsBytes is an expression for the bytes of another.
func AsBytes(expression string) string { return "CAST(" + expression + " AS BINARY)" }

// lossyBytes is an expression for a value's own bytes if it is lossy, and else for NULL.
func lossyBytes(c *tables.Column) string {
	return "IF(" + IsLossy(c) + "," + AsBytes(c.Quoted()) + ",NULL)"
}

// An ExactList selects some columns, and after them the own bytes of each value that is lossy.
type ExactList struct {
	SQL     string
	columns int
	// fragile has the places of the columns that may be lossy.
	fragile []int
}

// NewExactList takes the columns, and those among them that are wanted as text in any case.
func NewExactList(columns, asText []*tables.Column) ExactList {
	list := ExactList{SQL: SelectList(columns), columns: len(columns)}
	for i, c := range columns {
		if MayBeLossy(c) && !slices.Contains(asText, c) {
			list.SQL += "," + lossyBytes(c)
			list.fragile = append(list.fragile, i)
		}
	}
	return list
}

// Read also returns the cells that follow the list.
func (l ExactList) Read(cells [][]byte) (row tables.Row, rest [][]byte) {
	row.Values, rest = cells[:l.columns], cells[l.columns:]
	for i, place := range l.fragile {
		if rest[i] == nil {
			continue
		}
		if row.Encoded == nil {
			row.Values = slices.Clone(row.Values) // the cells are database/sql's
		}
		row.Values[place], row.Encoded = rest[i], append(row.Encoded, place)
	}
	return row, rest[len(l.fragile):]
}
