package compare

import (
	"cmp"
	"context"
	"math"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/indices/compare/share"
)

const (
	// A page reads fastest at about these sizes.
	bestPageHits  = 5000
	bestPageBytes = 3 << 20
	// Pages shrink, down to minPageBytes, so that those of all open scrolls fit into allPagesBytes.
	minPageBytes  = bestPageBytes / 8
	allPagesBytes = 24 << 20
	// defaultScrollsAtOnce bounds the scrolls that are open on a side of a pair, unless --slices
	// is given. Each holds one of the 500 contexts that a node allows by default.
	defaultScrollsAtOnce = 16
)

// read scrolls through these sides, of which the source is the first, with or without
// the documents' content. It returns the source's number of hits, or 0 only if it has none at all.
func (j *job) read(ctx context.Context, sides []*sideIndex, withContent bool, newWorker func() scroll.Worker) (int64, error) {
	s := j.scan
	ids := s.shares[sides[0]]
	var inputs []scroll.Input
	for _, x := range sides {
		input := s.input(x, ids, withContent)
		for i := range input.Searches {
			j.keepToListed(x, &input.Searches[i])
		}
		inputs = append(inputs, input)
	}
	reader := scroll.Reader{Limits: s.limits, Sink: s.sink, Workers: s.options.jobs(), NewWorker: newWorker, Buffer: s.options.Buffer}
	sourceHits, err := reader.Read(ctx, inputs...)
	if !ids.Whole() && !sides[0].looksEmpty() {
		sourceHits = max(sourceHits, 1) // other parts have some
	}
	return sourceHits, err
}

// input has a search for each shard of each of a side's concrete indices, or for each slice of one.
func (s *scan) input(x *sideIndex, ids share.Share, withContent bool) scroll.Input {
	input := scroll.Input{Side: x.side, Cluster: x.cluster, Figures: x.figures, Share: ids, SlicedToShare: s.canSliceToShare(x, ids)}
	buckets := share.Share{End: 1, Of: 1}
	if input.SlicedToShare {
		buckets = ids
	}
	cuts := s.cutsPerBucket(x, buckets)
	for _, index := range x.index.Concrete() {
		search := indices.Search{
			Index:     index,
			Query:     s.queryFor(index),
			Source:    indices.NoSource,
			Slices:    buckets.Of * cuts,
			KeepAlive: s.options.scrollTime(),
		}
		if withContent {
			search.Source = index.WholeSource
		}
		// Slices and buckets are remainders of one hash, so a slice's number tells its bucket.
		for search.Slice = range search.Slices {
			if bucket := search.Slice % buckets.Of; bucket >= buckets.First && bucket < buckets.End {
				input.Searches = append(input.Searches, search.ByShard()...)
			}
		}
	}
	input.AtOnce = min(len(input.Searches), cmp.Or(s.options.Slices, defaultScrollsAtOnce))
	for i := range input.Searches {
		input.Searches[i].Size = s.pageSize(x, input.Searches[i].Index, input.AtOnce)
	}
	return input
}

// canSliceToShare reports whether the server can leave out the ids of other parts.
func (s *scan) canSliceToShare(x *sideIndex, ids share.Share) bool {
	if ids.Whole() {
		return false
	}
	can := ids.Of <= maxSlices(x)
	for _, index := range x.index.Concrete() {
		can = can && x.cluster.SlicesByID(index)
	}
	if !can {
		s.caveats.WarnOnce("%s can't be asked for one part's documents alone, so each part reads all of it and keeps its own", x)
	}
	return can
}

// cutsPerBucket is 1, unless --slices asks for more scrolls than the shards give.
func (s *scan) cutsPerBucket(x *sideIndex, buckets share.Share) int {
	if x.looksEmpty() {
		return 1 // Elasticsearch 5 and 6 refuse to slice an index that has no mapping yet
	}
	scrolls := 0
	for _, index := range x.index.Concrete() {
		scrolls += index.ShardCount() * (buckets.End - buckets.First)
	}
	wanted := max((s.options.Slices+scrolls-1)/scrolls, 1)
	limit := maxSlices(x)
	if wanted*buckets.Of > limit {
		s.caveats.WarnOnce("%s allows only %d slices of a shard (index.max_slices_per_scroll), and is read in no more", x, limit)
	}
	return min(wanted, limit/buckets.Of)
}

// maxSlices is the most slices that every shard of these sides may be cut into.
func maxSlices(sides ...*sideIndex) int {
	limit := math.MaxInt
	for _, x := range sides {
		for _, index := range x.index.Concrete() {
			limit = min(limit, index.MaxSlices())
		}
	}
	return limit
}

// pageSize is the number of hits in a page of one of a side's concrete indices.
func (s *scan) pageSize(x *sideIndex, index *indices.Index, scrollsAtOnce int) int {
	limit := index.MaxResultWindow()
	if s.options.ScrollSize > limit {
		s.caveats.WarnOnce("%s allows only %d documents in a page (index.max_result_window), and is read in such pages", x, limit)
	}
	if s.options.ScrollSize > 0 {
		return min(s.options.ScrollSize, limit)
	}
	const sides = 2
	openScrolls := sides * scrollsAtOnce * s.jobsAtOnce
	pageBytes := min(max(allPagesBytes/openScrolls, minPageBytes), bestPageBytes)
	hitsThatFit := max(pageBytes/max(x.hitBytes, 1), 1)
	return min(hitsThatFit, bestPageHits, limit)
}
