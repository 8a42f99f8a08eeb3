package mysql

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A row's outline is a short text that the server can work out from a stored row, and we from a record. Equal rows
// have one outline, and few others share it. So one pass over a table without a key finds many rows at once.

// isOutlined leaves out the types that the server may print otherwise than a record spells them.
func isOutlined(c *tables.Column) bool { return c.Class != tables.JSON && !c.IsSet() }

// OutlineSQL is an expression for a stored row's outline. CONCAT_WS skips NULL.
func OutlineSQL(columns []*tables.Column) string {
	parts := []string{"''"}
	for _, c := range columns {
		switch {
		case !isOutlined(c):
		case c.Class == tables.Float:
			parts = append(parts, "CRC32(POINT("+Select(c)+",0))")
		case c.Class == tables.Text:
			parts = append(parts, "CRC32("+UTF8Text(c)+")")
		case c.Class == tables.Binary:
			parts = append(parts, "CRC32("+c.Quoted()+")")
		default:
			parts = append(parts, Select(c))
		}
	}
	return "CONCAT_WS(','," + strings.Join(parts, ",") + ")"
}

// OutlineOf is what OutlineSQL gives for a row with these values.
func OutlineOf(columns []*tables.Column, values []wire.Value) []byte {
	var outline []byte
	for i, c := range columns {
		if isOutlined(c) && values[i].Form != wire.Null {
			outline = append(append(outline, ','), outlineOfValue(c, values[i])...)
		}
	}
	return outline
}

func outlineOfValue(c *tables.Column, v wire.Value) string {
	switch {
	case v.Form == wire.Encoded:
		_, bytes := v.Encoding()
		return crcOf([]byte(bytes))
	case c.Class == tables.Float:
		return crcOf(pointOf(v.Text))
	case c.Class == tables.Text || c.Class == tables.Binary:
		return crcOf([]byte(v.Text))
	}
	return printed(c, v.Text)
}

func crcOf(data []byte) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE(data)), 10) }

// pointOf returns the bytes of POINT(number+0e0,0): an SRID, a byte order, a type and two doubles.
func pointOf(number string) []byte {
	x, _ := strconv.ParseFloat(number, 64) // the record has been checked
	if x == 0 {
		x = 0 // it may have been -0
	}
	point := binary.LittleEndian.AppendUint64([]byte{0, 0, 0, 0, 1, 1, 0, 0, 0}, math.Float64bits(x))
	return binary.LittleEndian.AppendUint64(point, 0)
}

// printed spells a whole number, a decimal or a time with as many digits as its column has.
func printed(c *tables.Column, text string) string {
	whole, fraction, _ := strings.Cut(c.Canonical(text), ".")
	hasTimeOfDay := c.Base == "datetime" || c.Base == "timestamp"
	if hasTimeOfDay && !strings.Contains(whole, " ") {
		whole += " 00:00:00"
	}
	if whole == "-0" && fraction == "" {
		whole = "0"
	}
	if c.Scale <= 0 {
		return whole
	}
	return whole + "." + fraction + strings.Repeat("0", max(c.Scale-len(fraction), 0))
}

// Like adds a condition that holds for every copy of some rows, and for few other rows.
func (s *Statement) Like(columns []*tables.Column, rows [][]wire.Value) *Statement {
	// A list of integers is much cheaper to test than an outline, and an index may serve it.
	if column, values := mostVariedInteger(columns, rows); column != nil {
		s.AnyOf(column.Quoted(), len(values), func(i int) { s.Value(column, wire.Value{Form: wire.Number, Text: values[i]}) }).Add(" AND ")
	}
	crcs := make([]string, len(rows))
	for i, row := range rows {
		crcs[i] = crcOf(OutlineOf(columns, row))
	}
	// Within IF, MariaDB doesn't turn a long list into a join.
	return s.Add("IF(CRC32(", OutlineSQL(columns), ") IN (", strings.Join(crcs, ","), "),TRUE,FALSE)")
}

// mostVariedInteger returns the integer column with the most distinct values and no NULL among the rows, if there is one.
func mostVariedInteger(columns []*tables.Column, rows [][]wire.Value) (best *tables.Column, distinct []string) {
	for at, column := range columns {
		hasNull := func(row []wire.Value) bool { return row[at].Form == wire.Null }
		if !column.IsPlainInteger() || slices.ContainsFunc(rows, hasNull) {
			continue
		}
		values := make([]string, len(rows))
		for i, row := range rows {
			values[i] = row[at].Text
		}
		slices.Sort(values)
		values = slices.Compact(values)
		if len(values) > len(distinct) {
			best, distinct = column, values
		}
	}
	return best, distinct
}
