package mysql

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Statement is SQL with its values kept apart, for the driver to escape.
type Statement struct {
	sql []byte
	// args are nil, int64, uint64, string or []byte.
	args []any
	// placeholders has the place in sql of each one's '?'. A name may hold a '?' too.
	placeholders []int
}

// SQL starts a statement.
func SQL(parts ...string) *Statement { return new(Statement).Add(parts...) }

// Add appends SQL. A user's text belongs in Bind or Value, a name in tables.Quote.
func (s *Statement) Add(parts ...string) *Statement {
	for _, part := range parts {
		s.sql = append(s.sql, part...)
	}
	return s
}

// Grow makes room for so many more values.
func (s *Statement) Grow(values int) *Statement {
	s.sql = slices.Grow(s.sql, 3*values)
	s.args = slices.Grow(s.args, values)
	s.placeholders = slices.Grow(s.placeholders, values)
	return s
}

// Unbound returns the SQL to prepare, with a '?' for each value.
func (s *Statement) Unbound() string { return signature + string(s.sql) }

// Separate appends the separator before each item of a list but the first.
func (s *Statement) Separate(item int, separator string) *Statement {
	if item > 0 {
		s.sql = append(s.sql, separator...)
	}
	return s
}

func (s *Statement) bind(arg any) *Statement {
	s.placeholders = append(s.placeholders, len(s.sql))
	s.sql, s.args = append(s.sql, '?'), append(s.args, arg)
	return s
}

// Bind appends a string.
func (s *Statement) Bind(text string) *Statement { return s.bind(text) }

// Value appends a value to be stored in a column.
func (s *Statement) Value(c *tables.Column, v wire.Value) *Statement { return s.bind(Argument(c, v)) }

// Argument returns a value for a column as the driver takes it. All but integers go as text or bytes,
// so that no digit is lost on the way.
func Argument(c *tables.Column, v wire.Value) driver.Value {
	switch {
	case v.Form == wire.Null:
		return nil
	case v.Form == wire.Encoded:
		_, bytes := v.Encoding()
		return []byte(bytes)
	case c.Class == tables.Integer:
		// A BIT would take a string's bytes, and a YEAR would read '0' as 2000.
		if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
			return n
		} else if n, err := strconv.ParseUint(v.Text, 10, 64); err == nil {
			return n
		}
	case c.Class == tables.Binary || !utf8.ValidString(v.Text):
		return []byte(v.Text)
	}
	return v.Text
}

// operand appends a value to be compared with a column.
func (s *Statement) operand(c *tables.Column, text string) *Statement {
	v := wire.Value{Form: wire.String, Text: text}
	switch {
	case c.Class == tables.Decimal:
		// Against a string, both would be compared as doubles.
		_, fraction, _ := strings.Cut(text, ".")
		maxScale := max(c.Scale, 30) // MariaDB allows more than MySQL's 30
		scale := min(len(fraction), maxScale)
		return s.Add("CAST(").Value(c, v).Add(" AS DECIMAL(65,", strconv.Itoa(scale), "))")
	case c.Class == tables.Text && c.Charset != "" && c.Charset != "utf8mb4":
		// Else a character that the column can't hold is an error.
		return s.Add("CONVERT(").Value(c, v).Add(" USING ", c.Charset, ") COLLATE ", tables.Quote(c.Collation))
	}
	return s.Value(c, v)
}

// Script spells the statement with its values, for the mysql client.
func (s *Statement) Script() []byte {
	var out []byte
	from := 0
	for i, at := range s.placeholders {
		out = appendLiteral(append(out, s.sql[from:at]...), s.args[i])
		from = at + 1
	}
	return append(append(out, s.sql[from:]...), ";\n"...)
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, "'", "''", "\n", `\n`, "\r", `\r`, "\t", `\t`)

func appendLiteral(out []byte, arg any) []byte {
	switch v := arg.(type) {
	case nil:
		return append(out, "NULL"...)
	case []byte:
		return append(hex.AppendEncode(append(out, "_binary X'"...), v), '\'')
	case string:
		escaped := quoteEscapes.Replace(v)
		isPrintable := wire.Escape(escaped) == escaped
		if isPrintable {
			return fmt.Appendf(out, "'%s'", escaped)
		}
		// The client and the terminal would act on control characters.
		return append(hex.AppendEncode(append(out, "_utf8mb4 X'"...), []byte(v)), '\'')
	}
	return fmt.Append(out, arg)
}
