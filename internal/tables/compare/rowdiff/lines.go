package rowdiff

import (
	"slices"
	"unsafe"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A LineOutput is an Output that can take many creates at once, as the lines of their records.
type LineOutput interface {
	// CreateTemplate returns the template for creates like the sample, or false if each must go to Found.
	CreateTemplate(sample wire.Row) (wire.RowTemplate, bool)
	// FoundCreates must not keep the lines. No query is open during the call, so it may wait.
	FoundCreates(lines []byte, count int) error
}

// maxLineRow is the most bytes in the values of a row that createLines takes.
const maxLineRow = 64 << 10

// createLines turns the cells of rows straight into records, and keeps those until their query has ended.
// It is the short way for plain rows. A spool takes the others.
type createLines struct {
	out      LineOutput // nil if the output takes no lines
	template wire.RowTemplate
	columns  []*tables.Column
	// keyPlaces says where each column of the key is among columns.
	keyPlaces []int

	values []wire.Value // of one record: the key's, and then the row's
	lines  []byte
	count  int
}

func newCreateLines(table Table, out Output) *createLines {
	selection := table.Source.Selection
	c := &createLines{columns: selection.Copied.Own(), values: make([]wire.Value, len(selection.Key)+len(selection.Copied))}
	sample := wire.Row{Op: wire.Create, Table: table.Name}
	for _, p := range selection.Key {
		c.keyPlaces = append(c.keyPlaces, slices.Index(selection.Copied, p))
		sample.Key = append(sample.Key, wire.Field{Name: p.Other.Name})
	}
	for _, p := range selection.Copied {
		sample.Row = append(sample.Row, wire.Field{Name: p.Other.Name})
	}
	if lineOutput, ok := out.(LineOutput); ok {
		if c.template, ok = lineOutput.CreateTemplate(sample); ok {
			c.out = lineOutput
		}
	}
	return c
}

// add returns false for a row that it doesn't take.
func (c *createLines) add(row tables.Row) bool {
	if c.out == nil || row.Lossy || len(row.Encoded) > 0 || len(c.lines) >= spoolMemory {
		return false
	}
	inRow, size := c.values[len(c.keyPlaces):], 0
	for i, cell := range row.Values {
		inRow[i] = wire.Value{}
		if cell != nil {
			// The driver will reuse the cell, but nothing reads this string after add has returned.
			inRow[i] = c.columns[i].Value(unsafe.String(unsafe.SliceData(cell), len(cell)))
			size += len(cell)
		}
	}
	defer clear(c.values)
	if size > maxLineRow {
		return false
	}
	for i, place := range c.keyPlaces {
		c.values[i] = inRow[place]
	}
	c.lines = c.template.AppendLine(c.lines, c.values)
	c.count++
	return true
}

// report hands the records to the output, and makes room for more.
func (c *createLines) report() error {
	lines, count := c.lines, c.count
	c.lines, c.count = c.lines[:0], 0
	if count == 0 {
		return nil
	}
	return c.out.FoundCreates(lines, count)
}
