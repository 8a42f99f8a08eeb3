package rowdiff

import (
	"context"
	"time"

	"syncpipe/internal/tables"
)

// byDigests compares one digest for each piece of a block, and lists the rows of the pieces that differ.
// It reports nothing and returns false if one of those is too large to list.
func (b *bisector) byDigests(ctx context.Context, blk block) (done bool, err error) {
	start := time.Now()
	var digests [2][]tables.Digest
	err = b.readers.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) (err error) {
		digests[side], err = reader.Digests(ctx, blk.pieces)
		return err
	})
	if err != nil {
		return false, err
	}
	stats := blockStats{took: time.Since(start)}
	maxRows := blk.rowsPerList()
	var groups [][]tables.Span
	var rowsInGroup, differing int
	for i, piece := range blk.pieces {
		inSource, inTarget := digests[source][i], digests[target][i]
		stats.rows[source] += inSource.Rows
		stats.rows[target] += inTarget.Rows
		if inSource.Matches(inTarget) {
			continue
		}
		rows := max(inSource.Rows, inTarget.Rows)
		if rows > maxRows {
			return false, nil
		}
		if len(groups) == 0 || rowsInGroup+rows > maxRows {
			groups, rowsInGroup = append(groups, nil), 0
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], piece)
		rowsInGroup += rows
		differing++
	}
	for _, group := range groups {
		suspects, err := b.lookAtPieces(ctx, group)
		if err != nil {
			return false, err
		}
		stats.suspects += suspects
	}
	// Equal rows have unlike digests if the servers read them in different orders, or if they are too long to join.
	manyListedInVain := differing-stats.suspects > len(blk.pieces)/4
	// An index that serves no ranges, such as a hash, costs a scan of the table for each piece.
	if manyListedInVain || stats.took > maxDigestTime {
		b.pace.stopDigests()
	}
	b.record(blk, stats)
	return true, nil
}

// lookAtPieces lists the rows of some pieces, and returns how many were suspects.
func (b *bisector) lookAtPieces(ctx context.Context, pieces []tables.Span) (int, error) {
	var lists [2]tables.RowHashes
	err := b.readers.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) (err error) {
		lists[side], err = reader.HashesOf(ctx, pieces)
		return err
	})
	if err != nil {
		return 0, err
	}
	found := unmatched(lists)
	return found.count(), b.look.at(ctx, found)
}
