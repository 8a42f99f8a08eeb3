package tables

import (
	"database/sql"
	"encoding/binary"
	"strconv"
	"strings"

	"syncpipe/internal/wire"
)

// A Key is the canonical texts of some columns, packed so that two keys are
// equal only if they are spelled alike, whatever a collation says.
type Key string

// AppendPacked appends one text to a packed list.
func AppendPacked[T ~string | ~[]byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// CutPacked splits the first text off a packed list.
func CutPacked(packed string) (text, rest string) {
	length, n := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen32)]))
	return packed[n : n+int(length)], packed[n+int(length):]
}

// AppendKey appends the key that the first cells of a result make.
func AppendKey(dst []byte, columns []*Column, cells []sql.RawBytes) []byte {
	for i, c := range columns {
		if c.Class == Float || c.Class == Decimal || c.Class == Time {
			dst = AppendPacked(dst, c.Canonical(string(cells[i])))
		} else {
			dst = AppendPacked(dst, cells[i])
		}
	}
	return dst
}

// KeyOf returns the key that the first cells of a result make.
func KeyOf(columns []*Column, cells []sql.RawBytes) Key { return Key(AppendKey(nil, columns, cells)) }

// Fields spells a key for a record.
func (k Key) Fields(columns []*Column) wire.Fields {
	fields, rest := make(wire.Fields, len(columns)), string(k)
	for i, c := range columns {
		var text string
		text, rest = CutPacked(rest)
		fields[i] = wire.Field{Name: c.Name, Value: c.Value(text)}
	}
	return fields
}

// KeysPerQuery stays below the 1,000 at which MariaDB turns a list into a join.
const KeysPerQuery = 500

// In adds a condition that holds for the rows with these keys, as the columns'
// collations see it. alias is empty, or a table's alias and a dot.
func (s *Statement) In(alias string, columns []*Column, keys ...Key) *Statement {
	if len(columns) == 1 {
		s.Add(alias, columns[0].SQL(), " IN (")
		for i, key := range keys {
			text, _ := CutPacked(string(key))
			s.Separate(i, ",").operand(columns[0], text)
		}
		return s.Add(")")
	}
	// MariaDB scans the whole table for (a,b) IN ((1,2)).
	s.Add("(")
	for i, key := range keys {
		s.Separate(i, " OR ")
		for j, f := range key.Fields(columns) {
			s.Separate(j, " AND ").Add(alias, columns[j].SQL(), "=").operand(columns[j], f.Text)
		}
	}
	return s.Add(")")
}

// After adds a condition for the rows that sort after a key of Ordered columns.
func (s *Statement) After(columns []*Column, key Key) *Statement {
	return s.beyond(columns, key, ">", ">")
}

// UpTo adds a condition for the rows that don't sort after a key of Ordered columns.
func (s *Statement) UpTo(columns []*Column, key Key) *Statement {
	return s.beyond(columns, key, "<", "<=")
}

// beyond spells the comparison out, because (a,b) > (x,y) uses no index.
func (s *Statement) beyond(columns []*Column, key Key, operator, lastOperator string) *Statement {
	text, rest := CutPacked(string(key))
	s.Add("(")
	if len(columns) == 1 {
		return s.compare(columns[0], lastOperator, text).Add(")")
	}
	s.compare(columns[0], operator, text).Add(" OR ").compare(columns[0], "=", text).Add(" AND ")
	return s.beyond(columns[1:], Key(rest), operator, lastOperator).Add(")")
}

// maxListed is the longest ENUM whose ranges are spelled as lists.
const maxListed = 900

func (s *Statement) compare(c *Column, operator, text string) *Statement {
	// An ENUM's index serves only equality. Commas inside its values make the
	// count too high, which does no harm.
	members := strings.Count(c.Type, ",") + 1
	ordinal, err := strconv.Atoi(text)
	if c.Base != "enum" || operator == "=" || members > maxListed || err != nil {
		return s.Add(c.SQL(), operator).operand(c, text)
	}
	var wanted []string
	for n := 0; n <= members; n++ {
		if operator == ">" && n > ordinal || operator == "<" && n < ordinal || operator == "<=" && n <= ordinal {
			wanted = append(wanted, strconv.Itoa(n))
		}
	}
	if len(wanted) == 0 {
		return s.Add("FALSE")
	}
	return s.Add(c.SQL(), " IN (", strings.Join(wanted, ","), ")")
}
