package compare

import (
	"context"
	"slices"

	"syncpipe/internal/indices/compare/selection"
	"syncpipe/internal/parts"
)

// partReaches reports whether a pair has anything in this run's part of the job.
func (s *scan) partReaches(pair selection.Pair) bool {
	return s.sink.Part().Has(parts.Position{pair.TargetName})
}

// split deals out whole pairs, by their names in the target, which are unique.
func (s *scan) split(ctx context.Context, jobs []*job) error {
	var marks []parts.Mark
	for _, j := range jobs {
		count, err := s.clusters.Source.Count(ctx, j.source.index.Name, s.queryFor(j.source.index))
		if err != nil {
			return err
		}
		marks = append(marks, parts.Mark{At: parts.Position{j.targetName}, Weight: count})
	}
	slices.SortFunc(marks, func(a, b parts.Mark) int { return parts.Compare(a.At, b.At) })
	return s.sink.Split(marks, "an index is never cut; --slices reads one in parallel")
}
