// Package caveats tells the user what limits the result of a scan.
package caveats

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
)

// A Reporter passes caveats to the sink. Its methods may be called at the same time.
type Reporter struct {
	sink   *finder.Sink
	warned sync.Map // by format

	mu      sync.Mutex
	kinds   []Omission // in the order in which they came up
	omitted map[Omission]map[string]bool
}

// New returns a Reporter for one scan.
func New(sink *finder.Sink) *Reporter {
	return &Reporter{sink: sink, omitted: map[Omission]map[string]bool{}}
}

// WarnOnce warns the first time that it gets a format, so that a hazard that many indices share is told once.
func (r *Reporter) WarnOnce(format string, args ...any) {
	_, alreadyWarned := r.warned.LoadOrStore(format, true)
	if !alreadyWarned {
		r.sink.Warn(fmt.Sprintf(format, args...))
	}
}

// An Omission is a kind of thing that a scan leaves out, as the summary words it after a count.
type Omission struct{ one, many string }

// The kinds of omission.
var (
	DataStreams       = Omission{"data stream that matches only by another name", "data streams that match only by other names"}
	Excluded          = Omission{"index that is excluded", "indices that are excluded"}
	DifferentKinds    = Omission{"name that is a data stream on one side only", "names that are data streams on one side only"}
	DotIndices        = Omission{"index whose name starts with a dot", "indices whose names start with a dot"}
	TargetOnlyIndices = Omission{"index that only the target has", "indices that only the target has"}
	DifferentMappings = Omission{"mapping that is not the same on both sides", "mappings that are not the same on both sides"}
	DifferentSettings = Omission{"index's settings, which are not the same on both sides", "indices' settings, which are not the same on both sides"}
	MissingAliases    = Omission{"alias that the target lacks", "aliases that the target lacks"}
	PartialSources    = Omission{"index's fields outside _source", "indices' fields outside _source"}
	HiddenDocuments   = Omission{"index's documents that an account may not see", "indices' documents that an account may not see"}
	HiddenFields      = Omission{"index's fields that an account may not see", "indices' fields that an account may not see"}
	LateWrites        = Omission{"index's writes during the scan", "indices' writes during the scan"}
)

// Omit notes something that the operands reach and the scan leaves out.
func (r *Reporter) Omit(kind Omission, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.omitted[kind] == nil {
		r.kinds = append(r.kinds, kind)
		r.omitted[kind] = map[string]bool{}
	}
	r.omitted[kind][name] = true
}

// AddToSummary counts the omissions of each kind, and names a few. Call it when the scan has ended.
func (r *Reporter) AddToSummary() {
	const shown = 3
	for _, kind := range r.kinds {
		names := slices.Sorted(maps.Keys(r.omitted[kind]))
		count := int64(len(names))
		if count > shown {
			names = append(names[:shown], "...")
		}
		r.sink.NotCompared(fmt.Sprintf("%s (%s)", report.Plural(count, kind.one, kind.many), strings.Join(names, ", ")))
	}
}
