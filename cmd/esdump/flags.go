package main

import (
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/compare/selection"
)

// scanFlags say what to read, and how hard to work. Those that a config file may
// fill have no default here.
type scanFlags struct {
	Pair               []string `narrows:"" group:"What to read:" placeholder:"SRC=DST" help:"Compare this index of the source with that of the target."`
	IndexPattern       []string `narrows:"" group:"What to read:" sep:"none" placeholder:"REGEX" help:"Take every index with a match in its name, and its namesake in the target."`
	Exclude            []string `narrows:"" group:"What to read:" placeholder:"PATTERN" help:"Leave out the indices and data streams whose names match this wildcard."`
	DotIndices         bool     `group:"What to read:" help:"Let a pattern match names that start with a dot."`
	IDs                []string `narrows:"" group:"What to read:" name:"ids" placeholder:"ID" help:"Take only the documents with these ids."`
	Query              string   `narrows:"" group:"What to read:" placeholder:"JSON" help:"Take only the documents that match this query, or the one in @FILE."`
	IgnoreComparison   []string `aliases:"ignore-field" group:"What to read:" placeholder:"PATH" help:"Copy this field, as in event.ingested, but don't compare it. Also spelled --ignore-field."`
	Definition         bool     `group:"What to read:" help:"In a dump, put each index's settings and mappings first."`
	Schema             bool     `group:"What to read:" help:"Also take mappings, settings, aliases, templates, pipelines, scripts and life-cycle policies."`
	NoRefresh          bool     `group:"What to read:" help:"Don't refresh first; the latest writes may then be missed."`
	AllowPartialSource bool     `group:"What to read:" help:"Go on with an index that keeps only some fields in _source."`

	Slices      cli.Count    `group:"How hard:" placeholder:"N" help:"Read an index in this many parts at once (default: one a shard)."`
	ScrollSize  cli.Count    `group:"How hard:" placeholder:"DOCS" help:"Documents in a page (default: about 3 MB of them, up to 5,000)."`
	ScrollTime  cli.Duration `group:"How hard:" placeholder:"TIME" help:"How long a server keeps our place between pages (default: 10m)."`
	Buffer      cli.Count    `group:"How hard:" placeholder:"DOCS" help:"Let this many documents a side wait for a worker (default: a page a slice)."`
	Jobs        cli.Count    `group:"How hard:" short:"j" placeholder:"JOBS" help:"Workers that compare, for each pair (default: 4)."`
	Parallelism cli.Count    `group:"How hard:" placeholder:"N" help:"Pairs of indices at a time (default: 2)."`
	Memory      cli.Size     `group:"How hard:" default:"32MiB" placeholder:"SIZE" help:"Past this, ids that wait for their match go to TMPDIR (default: ${default})."`
}

// options takes the indices that the operands name, which may be "".
func (f scanFlags) options(sourceIndex, targetIndex string) compare.Options {
	return compare.Options{
		Indices: selection.Options{
			SourceIndex: sourceIndex,
			TargetIndex: targetIndex,
			Pairs:       f.Pair,
			Patterns:    f.IndexPattern,
			Excludes:    f.Exclude,
			DotIndices:  f.DotIndices,
		},
		IDs:                f.IDs,
		Query:              f.Query,
		IgnoreFields:       f.IgnoreComparison,
		Definition:         f.Definition,
		Schema:             f.Schema,
		NoRefresh:          f.NoRefresh,
		AllowPartialSource: f.AllowPartialSource,
		Slices:             int(f.Slices),
		ScrollSize:         int(f.ScrollSize),
		ScrollTime:         time.Duration(f.ScrollTime),
		Buffer:             int(f.Buffer),
		Jobs:               int(f.Jobs),
		Parallelism:        int(f.Parallelism),
		Memory:             int(f.Memory),
	}
}
