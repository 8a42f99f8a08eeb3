package compare

import (
	"fmt"
	"strings"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/tables"
)

// exclusions are the patterns of --exclude. They go by the source's names.
type exclusions struct {
	rules []*exclusion
	fold  func(tables.Name) tables.Name
	// leftOut is the set of tables that they have matched, under folded names.
	leftOut map[tables.Name]bool
}

type exclusion struct {
	typed      string
	pattern    tables.Pattern
	hasMatched bool
}

func newExclusions(patterns []string, fold func(tables.Name) tables.Name) (*exclusions, error) {
	e := &exclusions{fold: fold, leftOut: map[tables.Name]bool{}}
	for _, typed := range patterns {
		pattern, err := tables.ParsePattern(strings.TrimSpace(typed))
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
		e.rules = append(e.rules, &exclusion{typed: typed, pattern: pattern})
	}
	return e, nil
}

// exclude reports whether a table that the operands reach is left out, and notes that for the summary.
func (e *exclusions) exclude(name tables.Name) bool {
	for _, rule := range e.rules {
		if rule.pattern.Matches(name, e.fold) {
			rule.hasMatched, e.leftOut[e.fold(name)] = true, true
		}
	}
	return e.leftOut[e.fold(name)]
}

// tell comes after the last call of exclude.
func (e *exclusions) tell(sink *finder.Sink) {
	for _, rule := range e.rules {
		if !rule.hasMatched {
			sink.Warn(fmt.Sprintf("--exclude %s matches none of the tables", rule.typed))
		}
	}
	if len(e.leftOut) > 0 {
		sink.NotCompared(report.Plural(int64(len(e.leftOut)), "excluded table", "excluded tables"))
	}
}
