// Package multiset finds the rows of which two tables without a key hold different numbers.
//
// Nothing cuts such a table into blocks, so each step is a pass over all of it:
//
//   - suspects.go compares a count and a sum for each bucket, and then the hashes of the buckets that differ.
//   - second_look.go reads the rows whose hashes have no match again, on both sides.
//   - records.go counts their copies by their values, and reports what differs then.
//
// On a replica, replica.go takes the second look, and sorts out what is only lag.
package multiset

import (
	"context"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Table is a table of the source, with its counterpart in the target.
type Table struct {
	// Name is the target's, as the records have it.
	Name           string
	Source, Target Side
	// EstimatedRows is the source's guess.
	EstimatedRows int64
	// CatchUp is nil unless the target is a replica. It returns once that has all that the source has by now.
	CatchUp func(ctx context.Context, meanwhile func() error) error
}

// A Side is one of the two tables. Its compared columns must be among the copied ones.
type Side struct {
	Selection tables.Selection
	Reader    tables.MultisetReader
}

// Options say how hard to work the servers.
type Options struct {
	// Throttle is called before each pass, and returns once the servers can take more work.
	Throttle func(context.Context) error
	// MaxStatement is the most bytes that a list of suspects may add to a query.
	MaxStatement int
}

// An Output takes the results.
type Output interface {
	// Wants reports whether differences of this op are asked for.
	Wants(op wire.Op) bool
	// FoundCopies may wait, since no query is open during the call.
	FoundCopies(ctx context.Context, record wire.Row) error
	// Scanned counts rows of the source.
	Scanned(rows int)
	// Fault tells of a row that can't be compared or copied. The comparison goes on.
	Fault(err error)
}

// The sides, as places in an array.
const (
	source = 0
	target = 1
)

func (t Table) sides() [2]Side { return [2]Side{source: t.Source, target: t.Target} }

// onBoth runs read for the two sides at once.
func (t Table) onBoth(ctx context.Context, read func(ctx context.Context, side int, reader tables.MultisetReader) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, side := range t.sides() {
		group.Go(func() error { return read(ctx, i, side.Reader) })
	}
	return group.Wait()
}

// Compare reports the rows of which the target has too few copies, or too many.
func Compare(ctx context.Context, table Table, options Options, out Output) error {
	spread, err := chooseSpread(ctx, table)
	if err != nil {
		return err
	}
	found := newSuspects()
	defer found.close()
	if err := found.search(ctx, table, spread, options, out); err != nil {
		return err
	}
	rows := newRowCounts(table, out)
	defer rows.close()
	look := secondLook{table: table, spread: spread, options: options, rows: rows}
	if err := look.at(ctx, found); err != nil {
		return err
	}
	return rows.report(ctx)
}

// CopyAll is Compare for a target without rows, which it doesn't read.
func CopyAll(ctx context.Context, table Table, options Options, out Output) error {
	spread, err := chooseSpread(ctx, table)
	if err != nil {
		return err
	}
	if err := options.Throttle(ctx); err != nil {
		return err
	}
	rows := newRowCounts(table, out)
	defer rows.close()
	err = table.Source.Reader.AllCopies(ctx, spread, func(copies tables.RowCopies) error {
		out.Scanned(int(copies.Count))
		return rows.add(source, copies)
	})
	if err != nil {
		return err
	}
	return rows.report(ctx)
}
