package reader

import (
	"fmt"
	"strings"

	"syncpipe/internal/tables"
)

// Text travels as utf8mb4. A value is lossy if it has bytes that would not come back from that trip.

// mayBeLossy reports whether a column's character set has such bytes.
func mayBeLossy(c *tables.Column) bool { return c.Charset != "" && c.Charset != "latin1" && !c.UTF8() }

// isLossy is an expression that is 1 if the value of any of the columns is lossy.
func isLossy(columns ...*tables.Column) string {
	var tests []string
	for _, c := range columns {
		if mayBeLossy(c) {
			roundTrip := fmt.Sprintf("CONVERT(CONVERT(%s USING utf8mb4) USING %s)", c.Quoted(), c.Charset)
			tests = append(tests, "NOT("+asBytes(roundTrip)+"<=>"+asBytes(c.Quoted())+")")
		}
	}
	if len(tests) == 0 {
		return "0"
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

func asBytes(expression string) string { return "CAST(" + expression + " AS BINARY)" }
