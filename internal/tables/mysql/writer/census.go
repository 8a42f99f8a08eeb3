package writer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

const (
	// scansBeforeCensus is about how many scans cost as much as a census.
	scansBeforeCensus = 32
	censusMemory      = 4 << 20
	// censusDigits is how much of an outline's hash is kept. Two rows that share it only cost a scan.
	censusDigits = 12
)

// A census knows which rows a table without a key can't have. Filling such a table would else take a scan
// for each batch, and so quadratic time. It serves one table at a time, since a finder prints them in turn.
type census struct {
	mu sync.Mutex
	// subject names the table and the columns.
	subject string
	scans   int
	// outlines is nil until the census is taken. It then has every row that was there, or that we may have inserted since.
	outlines *spill.Map
}

func (c *census) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turnTo("")
}

func (c *census) turnTo(subject string) {
	if subject == c.subject {
		return
	}
	if c.outlines != nil {
		c.outlines.Close()
	}
	c.subject, c.scans, c.outlines = subject, 0, nil
}

func subjectOf(table *tables.LinkedTable, columns []*tables.Column) string {
	return table.ID.Quoted() + mysql.OutlineSQL(columns)
}

func censusEntry(columns []*tables.Column, row []wire.Value) spill.Hash {
	digest := sha256.Sum256(mysql.OutlineOf(columns, row))
	return spill.HashOf(hex.AppendEncode(nil, digest[:censusDigits/2]))
}

// possible returns those of the rows that the table may have.
func (c *census) possible(ctx context.Context, link mysql.Link, table *tables.LinkedTable, columns []*tables.Column, rows [][]wire.Value) ([][]wire.Value, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turnTo(subjectOf(table, columns))
	if c.scans < scansBeforeCensus {
		c.scans++
		return rows, nil
	}
	if c.outlines == nil {
		if err := c.take(ctx, link, table, columns); err != nil {
			return nil, err
		}
	}
	possible := slices.DeleteFunc(slices.Clone(rows), func(row []wire.Value) bool {
		_, known := c.outlines.Get(censusEntry(columns, row))
		return !known
	})
	return possible, c.outlines.Err()
}

func (c *census) take(ctx context.Context, link mysql.Link, table *tables.LinkedTable, columns []*tables.Column) error {
	outlines := spill.NewMap(censusMemory)
	st := mysql.SQL("SELECT LEFT(SHA2(", mysql.OutlineSQL(columns), ",256),", strconv.Itoa(censusDigits), ") FROM ", table.Name.Quoted())
	err := st.Query(ctx, link, func(cells [][]byte) error {
		outlines.Put(spill.HashOf(cells[0]), 1)
		return outlines.Err()
	})
	if err != nil {
		outlines.Close()
		return err
	}
	c.outlines = outlines
	return nil
}

// noteInsert comes before the insert, whose answer may get lost.
func (c *census) noteInsert(edit tables.Edit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turnTo(subjectOf(edit.Table, edit.Columns))
	if c.outlines == nil {
		return
	}
	for _, row := range edit.Rows {
		c.outlines.Put(censusEntry(edit.Columns, row.Values), 1)
	}
}
