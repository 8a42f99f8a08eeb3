package mysql

import (
	"strings"

	"syncpipe/internal/tables"
)

// Select is an expression for a column's value with all its digits and no padding.
func Select(c *tables.Column) string {
	// A column that is an Integer and Listed is the ordinal of an ENUM or SET: see Column.Ordered.
	printsNoPlainNumber := c.Class == tables.Integer && (c.Base == "bit" || c.Base == "year" || c.Listed())
	zeroFilled := c.Numeric() && strings.HasSuffix(c.Type, "zerofill")
	switch {
	case c.Class == tables.Float:
		return "(" + c.Quoted() + "+0e0)" // a FLOAT alone prints six digits
	case printsNoPlainNumber, zeroFilled:
		return "(" + c.Quoted() + "+0)"
	}
	return c.Quoted()
}

// SelectList joins the Select of each column.
func SelectList(columns []*tables.Column) string {
	expressions := make([]string, len(columns))
	for i, c := range columns {
		expressions[i] = Select(c)
	}
	return strings.Join(expressions, ",")
}
