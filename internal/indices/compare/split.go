package compare

import (
	"context"
	"math"
	"slices"

	"syncpipe/internal/indices/compare/selection"
	"syncpipe/internal/indices/compare/share"
	"syncpipe/internal/parts"
)

// partReaches reports whether a pair has anything in this run's part of the job.
func (s *scan) partReaches(pair selection.Pair) bool {
	return s.sink.Part().Reaches(parts.Position{pair.TargetName})
}

// findShares notes the indices of which this run's part has only some ids.
func (s *scan) findShares(jobs []*job) error {
	s.shares = map[*sideIndex]share.Share{}
	for _, j := range jobs {
		ids, err := share.Of(s.sink.Part(), j.targetName)
		if err != nil {
			return err
		}
		if !ids.Whole() {
			s.shares[j.source] = ids
			s.sink.Partial("it is one part of a job, and has only some documents of " + j.targetName)
		}
	}
	return nil
}

// split deals out the pairs by their names in the target, which are unique. It
// cuts a pair that is more than one part's work into buckets of ids.
func (s *scan) split(ctx context.Context, jobs []*job) error {
	counts := make([]int64, len(jobs))
	var total int64
	for i, j := range jobs {
		count, err := s.clusters.Source.Count(ctx, j.source.index, s.queryFor(j.source.index))
		if err != nil {
			return err
		}
		counts[i] = count
		total += count
	}
	var marks []parts.Mark
	for i, j := range jobs {
		worth := math.Ceil(float64(counts[i]) * float64(s.sink.Splitting()) / float64(max(total, 1)))
		buckets := max(min(int(worth), int(counts[i]), maxSlices(j.sides()...)), 1)
		for done := range buckets {
			marks = append(marks, parts.Mark{At: share.Bound(j.targetName, done+1, buckets), Weight: counts[i] / int64(buckets)})
		}
	}
	slices.SortFunc(marks, func(a, b parts.Mark) int { return parts.Compare(a.At, b.At) })
	return s.sink.Split(marks, "an index gives no more parts than it has documents, or than index.max_slices_per_scroll allows")
}
