package rowdiff

import (
	"context"
	"time"

	"syncpipe/internal/tables"
)

// SmallAndEqual reports whether a table fits the first block and is the same on both sides, and then how many rows it has.
// It takes one short query on each side, however large the table is, and doesn't call the throttle.
func SmallAndEqual(ctx context.Context, table Table, options Options) (rows int, equal bool, err error) {
	limit := newPace(options.BlockSize, options.TransferSize).probeSize()
	rows, equal, err = compareFirstRows(ctx, readers{source: table.Source.Reader, target: table.Target.Reader}, table.Keys, limit+1)
	return rows, equal && rows <= limit, err
}

// probe is SmallAndEqual as the first step of a comparison. A large table that starts with equal rows goes straight on to large blocks.
func (b *bisector) probe(ctx context.Context, whole block) (done bool, err error) {
	whole.limit = b.pace.probeSize()
	start := time.Now()
	rows, equal, err := compareFirstRows(ctx, b.readers, whole.spans[source], whole.limit+1)
	if err != nil || !equal {
		return false, err
	}
	if rows > whole.limit {
		b.pace.learn(whole.limit, rows, 0, time.Since(start))
		return false, nil
	}
	b.record(whole, blockStats{rows: [2]int{rows, rows}, took: time.Since(start)})
	return true, nil
}

// compareFirstRows compares the checksums of at most limit rows of each side.
func compareFirstRows(ctx context.Context, sides readers, span tables.Span, limit int) (rows int, equal bool, err error) {
	var sums [2]tables.Checksum
	err = sides.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) (err error) {
		sums[side], err = reader.SumOfFirst(ctx, span, limit)
		return err
	})
	return int(sums[source].Rows), err == nil && sums[source] == sums[target], err
}
