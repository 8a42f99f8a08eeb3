package compare

import (
	"cmp"
	"context"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/scroll"
)

const (
	// A page reads fastest at about these sizes.
	bestPageHits  = 5000
	bestPageBytes = 3 << 20
	// Pages shrink, down to minPageBytes, so that those of all open scrolls fit into allPagesBytes.
	minPageBytes  = bestPageBytes / 8
	allPagesBytes = 24 << 20
	// defaultSlicesAtOnce bounds the scrolls that are open on an index, unless --slices is given.
	defaultSlicesAtOnce = 16
)

// read scrolls through these sides, with or without the documents' content, and returns the source's number of hits.
func (s *scan) read(ctx context.Context, sides []*sideIndex, withContent bool, newWorker func() scroll.Worker) (int64, error) {
	var inputs []scroll.Input
	for _, x := range sides {
		search := indices.Search{
			Index:     x.index,
			Query:     s.queryFor(x.index),
			Source:    indices.NoSource,
			Slices:    s.sliceCount(x),
			KeepAlive: s.options.scrollTime(),
		}
		if withContent {
			search.Source = x.index.WholeSource
		}
		slicesAtOnce := min(search.Slices, cmp.Or(s.options.Slices, defaultSlicesAtOnce))
		search.Size = s.pageSize(x, slicesAtOnce)
		inputs = append(inputs, scroll.Input{Side: x.side, Cluster: x.cluster, Search: search, SlicesAtOnce: slicesAtOnce})
	}
	reader := scroll.Reader{Limits: s.limits, Sink: s.sink, Workers: s.options.jobs(), NewWorker: newWorker, Buffer: s.options.Buffer}
	return reader.Read(ctx, inputs...)
}

// sliceCount is one for each shard, unless --slices is given.
func (s *scan) sliceCount(x *sideIndex) int {
	limit := x.index.MaxSlices()
	if s.options.Slices > limit {
		s.caveats.WarnOnce("%s allows only %d slices (index.max_slices_per_scroll), and is read in so many", x, limit)
	}
	return min(cmp.Or(s.options.Slices, x.index.ShardCount()), limit)
}

// pageSize is the number of hits in a page.
func (s *scan) pageSize(x *sideIndex, slicesAtOnce int) int {
	limit := x.index.MaxResultWindow()
	if s.options.ScrollSize > limit {
		s.caveats.WarnOnce("%s allows only %d documents in a page (index.max_result_window), and is read in such pages", x, limit)
	}
	if s.options.ScrollSize > 0 {
		return min(s.options.ScrollSize, limit)
	}
	const sides = 2
	openScrolls := sides * slicesAtOnce * s.jobsAtOnce
	pageBytes := min(max(allPagesBytes/openScrolls, minPageBytes), bestPageBytes)
	hitsThatFit := max(pageBytes/max(x.hitBytes, 1), 1)
	return min(hitsThatFit, bestPageHits, limit)
}
