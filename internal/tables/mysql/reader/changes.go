package reader

import (
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// columnSums is an expression for a Fingerprint's ColumnSums. They only explain
// a difference that the row's hash has shown, so the cheapest hash will do.
func (h hasher) columnSums(columns tables.Pairs) string {
	h.hash = tables.CRC32
	sums := make([]string, len(columns))
	for i := range columns {
		sums[i] = "IFNULL(" + hashOf(h.hash, h.text(columns[i:i+1])) + ",'')"
	}
	return "CONCAT_WS(','," + strings.Join(sums, ",") + ")"
}

// A shortList selects the values of some columns, except those that are long or lossy.
// A string has two cells: whether it is left out, and then its value.
type shortList struct {
	sql     string
	columns []*tables.Column
}

func mayBeLong(c *tables.Column) bool { return !c.Numeric() && c.Class != tables.Time }

func newShortList(columns []*tables.Column) shortList {
	var cells []string
	for _, c := range columns {
		if !mayBeLong(c) {
			cells = append(cells, mysql.Select(c))
			continue
		}
		leftOut := "(LENGTH(" + c.Quoted() + ")>" + strconv.Itoa(wire.ShortValue) + " OR " + mysql.IsLossy(c) + ")"
		cells = append(cells, leftOut, "IF("+leftOut+",NULL,"+mysql.Select(c)+")")
	}
	return shortList{sql: strings.Join(cells, ","), columns: columns}
}

func (l shortList) read(cells [][]byte) wire.Fields {
	fields := make(wire.Fields, 0, len(l.columns))
	for _, c := range l.columns {
		leftOut := false
		if mayBeLong(c) {
			leftOut, cells = string(cells[0]) == "1", cells[1:]
		}
		switch {
		case leftOut:
		case cells[0] == nil:
			fields = append(fields, wire.Field{Name: c.Name})
		default:
			fields = append(fields, wire.Field{Name: c.Name, Value: c.Value(string(cells[0]))})
		}
		cells = cells[1:]
	}
	return fields
}
