package rowdiff

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"syncpipe/internal/tables"
)

const (
	// listBytes bounds the keys and hashes that are read from a side at a time.
	listBytes = 2 << 20
	// listBytesPerRow is what a listed row takes beside its key.
	listBytesPerRow = 24
	// minBucketsPerList keeps a bucket far smaller than a list, even if rows are dealt unevenly.
	minBucketsPerList = 16
)

// A bisector narrows blocks down to their suspects, and has the second look taken at those.
type bisector struct {
	table   string
	readers readers
	pace    *pace
	look    looker
	out     Output
	log     *slog.Logger
}

// suspects are each side's keys whose hash the other side lacks.
type suspects [2][]tables.Key

func (s suspects) count() int { return max(len(s[source]), len(s[target])) }

// blockStats is what was learned from one block.
type blockStats struct {
	rows     [2]int
	suspects int
	// took is the time that the servers needed to hash every row once.
	took time.Duration
}

// bisect takes the cheapest way that the last blocks suggest. It splits a block
// into all its buckets in one step: halving would hash the same rows again at each level.
func (b *bisector) bisect(ctx context.Context, blk block) error {
	rowsPerList := blk.rowsPerList()
	buckets := b.pace.buckets(blk.limit)
	if buckets == noBuckets && blk.limit <= rowsPerList {
		return b.byRows(ctx, blk)
	}
	if b.pace.expectsSame(blk.limit) {
		same, err := b.byOneChecksum(ctx, blk)
		if err != nil || same {
			return err
		}
	}
	buckets = max(buckets, 1)
	for buckets < minBucketsPerList*blk.limit/rowsPerList {
		buckets *= 2
	}
	return b.byBuckets(ctx, blk, blk.buckets(buckets))
}

// byRows lists the hash of every row. It is for a block that is tiny, or likely to differ all over.
func (b *bisector) byRows(ctx context.Context, blk block) error {
	start := time.Now()
	lists, err := b.readHashes(ctx, blk, tables.Buckets{}, nil)
	if err != nil {
		return err
	}
	found := unmatched(lists)
	rows := [2]int{len(lists[source].Hashes), len(lists[target].Hashes)}
	b.record(blk, blockStats{rows: rows, suspects: found.count(), took: time.Since(start)})
	return b.look.at(ctx, found)
}

// byOneChecksum costs a quarter less than buckets do, but tells only whether the block is the same.
func (b *bisector) byOneChecksum(ctx context.Context, blk block) (same bool, err error) {
	start := time.Now()
	sums, err := b.readSums(ctx, blk, tables.Buckets{Count: 1})
	if err != nil || sums[source][0] != sums[target][0] {
		return false, err
	}
	b.record(blk, blockStats{rows: countRows(sums), took: time.Since(start)})
	return true, nil
}

// byBuckets compares a checksum for each bucket, and lists the rows of those that differ.
func (b *bisector) byBuckets(ctx context.Context, blk block, buckets tables.Buckets) error {
	start := time.Now()
	sums, err := b.readSums(ctx, blk, buckets)
	if err != nil {
		return err
	}
	return b.listDiffering(ctx, blk, buckets, sums, time.Since(start))
}

// byPieces is byBuckets with the block's own pieces. It reports nothing and returns false if one is too large to list.
func (b *bisector) byPieces(ctx context.Context, blk block) (done bool, err error) {
	start := time.Now()
	buckets := tables.Buckets{Count: len(blk.pieces), Pieces: blk.pieces}
	sums, err := b.readSums(ctx, blk, buckets)
	maxRows := uint64(blk.rowsPerList())
	isTooLarge := func(sum tables.Checksum) bool { return sum.Rows > maxRows }
	if err != nil || slices.ContainsFunc(slices.Concat(sums[source], sums[target]), isTooLarge) {
		return false, err
	}
	return true, b.listDiffering(ctx, blk, buckets, sums, time.Since(start))
}

// listDiffering has the second look taken at the suspects of the buckets whose sums differ.
func (b *bisector) listDiffering(ctx context.Context, blk block, buckets tables.Buckets, sums [2][]tables.Checksum, took time.Duration) error {
	stats := blockStats{rows: countRows(sums), took: took}
	for _, group := range differingBuckets(sums, uint64(blk.rowsPerList())) {
		lists, err := b.readHashes(ctx, blk, buckets, group)
		if err != nil {
			return err
		}
		found := unmatched(lists)
		stats.suspects += found.count()
		if err := b.look.at(ctx, found); err != nil {
			return err
		}
	}
	b.record(blk, stats)
	return nil
}

func (b *bisector) record(blk block, stats blockStats) {
	b.log.Debug(fmt.Sprintf("%s: a block of %d rows, %d in the target, hashed in %s: %d to look at",
		b.table, stats.rows[source], stats.rows[target], stats.took.Round(time.Millisecond), stats.suspects))
	b.out.Scanned(stats.rows[source])
	b.pace.learn(blk.limit, max(stats.rows[source], stats.rows[target]), stats.suspects, stats.took)
}

func (b *bisector) readSums(ctx context.Context, blk block, buckets tables.Buckets) ([2][]tables.Checksum, error) {
	var sums [2][]tables.Checksum
	err := b.readers.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) (err error) {
		sums[side], err = reader.Sums(ctx, blk.spans[side], buckets)
		return err
	})
	return sums, err
}

func (b *bisector) readHashes(ctx context.Context, blk block, buckets tables.Buckets, wanted []int) ([2]tables.RowHashes, error) {
	var lists [2]tables.RowHashes
	err := b.readers.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) (err error) {
		lists[side], err = reader.Hashes(ctx, blk.spans[side], buckets, wanted)
		return err
	})
	return lists, err
}

func countRows(sums [2][]tables.Checksum) (rows [2]int) {
	for side := range sums {
		for _, sum := range sums[side] {
			rows[side] += int(sum.Rows)
		}
	}
	return rows
}

// differingBuckets returns the buckets whose checksums differ, in groups of at most
// maxRows rows. A bucket with more than that is a group by itself.
func differingBuckets(sums [2][]tables.Checksum, maxRows uint64) [][]int {
	var groups [][]int
	var rowsInGroup uint64
	for bucket, inSource := range sums[source] {
		inTarget := sums[target][bucket]
		if inSource == inTarget {
			continue
		}
		rows := max(inSource.Rows, inTarget.Rows)
		if len(groups) == 0 || rowsInGroup+rows > maxRows {
			groups, rowsInGroup = append(groups, nil), 0
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], bucket)
		rowsInGroup += rows
	}
	return groups
}

// unmatched compares only hashes, since a row's hash covers its key.
func unmatched(lists [2]tables.RowHashes) suspects {
	var found suspects
	for side, list := range lists {
		others := slices.Clone(lists[otherSide(side)].Hashes)
		slices.Sort(others)
		for row, hash := range list.Hashes {
			if _, matched := slices.BinarySearch(others, hash); !matched {
				found[side] = append(found[side], list.Key(row))
			}
		}
	}
	return found
}
