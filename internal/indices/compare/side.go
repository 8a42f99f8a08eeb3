package compare

import (
	"context"
	"sync/atomic"

	"syncpipe/internal/indices"
	"syncpipe/internal/report"
)

// A sideIndex is the source or the target of a job.
type sideIndex struct {
	// figures are the pair's in the report. Only a source has them.
	figures *report.Unit

	side    indices.Side
	cluster *indices.Cluster
	index   *indices.Index
	// name led to the index, and may be an alias.
	name string
	// hitBytes is the size of a hit, judged by a sample. It is 0 if the sample found none.
	hitBytes int
	// rolledOver describes a data stream whose backing indices have changed since index did.
	rolledOver atomic.Pointer[indices.Index]
}

func (x *sideIndex) String() string {
	if x.index.IsStream() {
		return x.cluster.Label + ": data stream " + x.index.Name
	}
	return x.cluster.Label + ": index " + x.index.Name
}

func (x *sideIndex) hasSeveralTypes() bool { return len(x.index.Types) > 1 }

func (x *sideIndex) looksEmpty() bool { return x.hitBytes == 0 }

// sample sets hitBytes. That it succeeds shows that the index is open, its shards answer, and the query is valid.
func (x *sideIndex) sample(ctx context.Context, query string) error {
	const large = 1 << 20 // ten documents of this size would be too much to ask for
	if err := x.measure(ctx, query, 1); err != nil {
		return err
	}
	if x.looksEmpty() || x.hitBytes >= large {
		return nil
	}
	return x.measure(ctx, query, min(10, x.index.MaxResultWindow()))
}

func (x *sideIndex) measure(ctx context.Context, query string, size int) error {
	hits := 0
	search := indices.Search{Index: x.index, Query: query, Source: x.index.WholeSource, Size: size}
	pageBytes, err := x.cluster.SearchOnePage(ctx, search, func(*indices.Hit) error {
		hits++
		return nil
	})
	x.hitBytes = 0
	if hits > 0 {
		x.hitBytes = int(pageBytes) / hits
	}
	return err
}
