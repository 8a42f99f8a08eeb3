package config

import (
	"cmp"
	"fmt"
	"time"

	"syncpipe/internal/indices/compare"
)

// Complete returns the options with what the command line has left out. Indices
// that are named there replace both index_pairs and index_pattern.
func (t *Task) Complete(options compare.Options) (compare.Options, error) {
	if t.emptyQuery != nil && options.Query == "" {
		return options, t.emptyQuery
	}
	if options.Indices.WholeCluster() {
		// A task that has lost its indices must not become one for every index.
		if t.scan.Indices.WholeCluster() {
			return options, fmt.Errorf(`%s: task %s names no index; give it index_pairs or index_pattern (".*" for all)`, t.at, t.Name)
		}
		options.Indices.Pairs = t.scan.Indices.Pairs
		options.Indices.Patterns = t.scan.Indices.Patterns
	}
	if len(options.IDs) == 0 {
		options.IDs = t.scan.IDs
	}
	options.Indices.DotIndices = options.Indices.DotIndices || t.scan.Indices.DotIndices
	options.Query = cmp.Or(options.Query, t.scan.Query)
	options.Slices = cmp.Or(options.Slices, t.scan.Slices)
	options.ScrollSize = cmp.Or(options.ScrollSize, t.scan.ScrollSize)
	options.ScrollTime = cmp.Or(options.ScrollTime, time.Duration(t.scrollMinutes)*time.Minute)
	options.Buffer = cmp.Or(options.Buffer, t.scan.Buffer)
	options.Jobs = cmp.Or(options.Jobs, t.scan.Jobs)
	options.Parallelism = cmp.Or(options.Parallelism, t.scan.Parallelism)
	return options, nil
}
