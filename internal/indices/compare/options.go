package compare

import (
	"cmp"
	"time"

	"syncpipe/internal/indices/compare/selection"
)

// Options say what to read, and how hard to work. A number that is 0 gets a default.
type Options struct {
	Indices selection.Options
	// IDs and Query narrow each index. Query is as ReadQuery takes it.
	IDs   []string
	Query string
	// IgnoreFields are dotted paths, which are copied but not compared.
	IgnoreFields []string
	// Definition puts an index record before the documents of a dump.
	Definition bool
	// Schema also compares definitions, and the objects that belong with the indices.
	Schema    bool
	NoRefresh bool
	// AllowPartialSource accepts an index that keeps only some fields in _source.
	AllowPartialSource bool

	// Slices is the number of scrolls on an index at a time, and ScrollSize that of the documents in a page.
	Slices, ScrollSize int
	// ScrollTime is the keep-alive of a scroll.
	ScrollTime time.Duration
	// Buffer is how many documents of a side may wait for a worker.
	Buffer int
	// Jobs is the number of workers for each pair, and Parallelism that of the pairs at a time.
	Jobs, Parallelism int
	// Memory is the bytes for ids that wait for their match, in all pairs together. It has no default.
	Memory int
}

func (o Options) scrollTime() time.Duration { return cmp.Or(o.ScrollTime, 10*time.Minute) }

func (o Options) jobs() int { return cmp.Or(o.Jobs, 4) }

func (o Options) parallelism() int { return cmp.Or(o.Parallelism, 2) }
