package multiset

import (
	"context"
	"math"

	"syncpipe/internal/tables"
)

const (
	sampleRows = 2000
	// maxCandidates bounds the columns that a sample looks at.
	maxCandidates = 32

	minBuckets = 1 << 10
	maxBuckets = 1 << 16
)

// chooseSpread looks for one column that tells most rows apart. Each pass works out every row's bucket, and one
// column is several times cheaper than all. A sample that misleads costs bytes on the network, and never a difference.
func chooseSpread(ctx context.Context, table Table) (tables.Spread, error) {
	spread := tables.Spread{Buckets: bucketsFor(table.EstimatedRows)}
	var candidates tables.Pairs
	var places []int
	for place, p := range table.Source.Selection.Compared {
		if p.ComparedByValue() {
			continue
		}
		spread.Columns = append(spread.Columns, place)
		if !p.Own.Large() && !p.Other.Large() && len(candidates) < maxCandidates {
			candidates, places = append(candidates, p), append(places, place)
		}
	}
	sample, err := table.Source.Reader.Sample(ctx, candidates, sampleRows)
	if err != nil {
		return spread, err
	}
	spread.Repetitive = sample.DistinctRows < sample.Rows/2
	best := sample.Rows / 2
	for i, distinct := range sample.Distinct {
		if distinct > best {
			best, spread.Columns = distinct, []int{places[i]}
		}
	}
	return spread, nil
}

// bucketsFor weighs the bytes of the totals against those of the hashes that some hundred differences bring.
func bucketsFor(rows int64) int {
	buckets := minBuckets
	for buckets < maxBuckets && float64(buckets) < 8*math.Sqrt(float64(rows)) {
		buckets *= 2
	}
	return buckets
}
