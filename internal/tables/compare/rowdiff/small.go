package rowdiff

import (
	"context"

	"syncpipe/internal/tables"
)

// SmallAndEqual reports whether a table fits into the first block on both sides, and has the same rows there.
// If it doesn't, Compare tells more.
func SmallAndEqual(ctx context.Context, table Table, options Options) (rows int, equal bool, err error) {
	limit := newPace(options.BlockSize, options.TransferSize).blockSize()
	var sums [2][]tables.Checksum
	sides := readers{source: table.Source.Reader, target: table.Target.Reader}
	err = sides.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) error {
		bound, err := reader.Bound(ctx, table.Keys, limit)
		if err == nil && bound == "" {
			sums[side], err = reader.Sums(ctx, table.Keys, tables.Buckets{Count: 1})
		}
		return err
	})
	if err != nil || sums[source] == nil || sums[target] == nil {
		return 0, false, err
	}
	return int(sums[source][0].Rows), sums[source][0] == sums[target][0], nil
}
