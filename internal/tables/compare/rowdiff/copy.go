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

// A pager is a tables.Reader that can read the first rows of a span without being told where they end.
type pager interface {
	// CanPage reports whether FirstRows may be called.
	CanPage() bool
	// FirstRows is AllRows for at most n rows. It returns the key of the nth, or "" if there are fewer.
	FirstRows(ctx context.Context, span tables.Span, n int, each func(tables.Row) error) (tables.Key, error)
}

// CopyAll is Compare for a target without rows, which it doesn't read. It reports every row
// of the source in the order of their keys, which is the order in which a server takes them fastest.
func CopyAll(ctx context.Context, table Table, options Options, out Output) error {
	maxRows := cmp.Or(options.BlockSize, maxCopy)
	rows, remaining := min(firstCopy, maxRows), table.Keys
	lines := newCreateLines(table, out)
	for {
		if err := options.Throttle(ctx); err != nil {
			return err
		}
		bound, bytes, err := copyFirst(ctx, table, remaining, rows, lines, out)
		if err != nil || bound == "" {
			return err
		}
		rowsInHalfASpool := spoolMemory / 2 * rows / max(bytes, 1)
		rows = max(min(rowsInHalfASpool, maxCopyGrowth*rows, maxRows), 1)
		_, remaining = remaining.Cut(bound)
	}
}

// copyFirst reports about n rows from the start of a span. It returns their size, and their bound unless the span has ended.
func copyFirst(ctx context.Context, table Table, span tables.Span, n int, lines *createLines, out Output) (bound tables.Key, bytes int, err error) {
	others := newSpool(table, out)
	defer others.close()
	spooling := false // once a row is in the spool, the later ones must follow it there to stay in order
	bound, err = readFirst(ctx, table.Source.Reader, span, n, func(row tables.Row) error {
		spooling = spooling || !lines.add(row)
		if !spooling {
			return nil
		}
		return others.add(verdict{op: wire.Create}, row)
	})
	if err != nil {
		return "", 0, err
	}
	out.Scanned(lines.count + others.rows())
	bytes = len(lines.lines) + others.bytes
	if err := lines.report(); err != nil {
		return "", 0, err
	}
	return bound, bytes, others.report(ctx)
}

func readFirst(ctx context.Context, reader tables.Reader, span tables.Span, n int, each func(tables.Row) error) (bound tables.Key, err error) {
	if pages, ok := reader.(pager); ok && pages.CanPage() {
		return pages.FirstRows(ctx, span, n, each)
	}
	if bound, err = reader.Bound(ctx, span, n); err != nil {
		return "", err
	}
	if bound != "" {
		span, _ = span.Cut(bound)
	}
	return bound, reader.AllRows(ctx, span, each)
}
