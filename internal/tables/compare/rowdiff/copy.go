package rowdiff

import (
	"cmp"
	"context"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// The rows that CopyAll reads at a time.
const (
	// firstCopy is small because nothing is known yet about the size of a row.
	firstCopy = 16
	maxCopy   = 10000
	// maxCopyGrowth guards against first rows that are smaller than the rest.
	maxCopyGrowth = 8
)

// CopyAll is Compare for a target without rows, which it doesn't read. It reports every row
// of the source in the order of their keys, which is the order in which a server takes them fastest.
func CopyAll(ctx context.Context, table Table, options Options, out Output) error {
	maxRows := cmp.Or(options.BlockSize, maxCopy)
	rows, remaining := min(firstCopy, maxRows), table.Keys
	for {
		if err := options.Throttle(ctx); err != nil {
			return err
		}
		// LIMIT alone could skip rows: a sort without an index looks only at the start of a long key.
		bound, err := table.Source.Reader.Bound(ctx, remaining, rows)
		if err != nil {
			return err
		}
		if bound == "" {
			_, err := copySpan(ctx, table, remaining, out)
			return err
		}
		head, rest := remaining.Cut(bound)
		bytes, err := copySpan(ctx, table, head, out)
		if err != nil {
			return err
		}
		rowsInHalfASpool := spoolMemory / 2 * rows / max(bytes, 1)
		rows = max(min(rowsInHalfASpool, maxCopyGrowth*rows, maxRows), 1)
		remaining = rest
	}
}

// copySpan returns the size of the rows that it has reported.
func copySpan(ctx context.Context, table Table, span tables.Span, out Output) (bytes int, err error) {
	creates := newSpool(table, out)
	defer creates.close()
	err = table.Source.Reader.AllRows(ctx, span, func(row tables.Row) error { return creates.add(verdict{op: wire.Create}, row) })
	if err != nil {
		return 0, err
	}
	out.Scanned(creates.rows())
	return creates.bytes, creates.report(ctx)
}
