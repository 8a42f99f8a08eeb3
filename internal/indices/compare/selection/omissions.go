package selection

import (
	"fmt"
	"maps"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// passedOver is what one rule or pattern has left out. Another may yet take it.
type passedOver struct {
	omitted map[string]caveats.Omission
	// inTarget has the names that were reached in the target, each with the name that it would have in the source.
	inTarget     map[string]string
	usedExcludes map[string]bool
	hasExcluded  bool
}

func newPassedOver() passedOver {
	return passedOver{omitted: map[string]caveats.Omission{}, inTarget: map[string]string{}, usedExcludes: map[string]bool{}}
}

func (s *Selector) omit(kind caveats.Omission, name string) { s.passed.omitted[name] = kind }

// excludes reports whether --exclude leaves out a name that was reached, and notes that it does.
func (s *Selector) excludes(name string) bool {
	if !s.chooser.Excludes(name) {
		return false
	}
	for _, wildcard := range s.Options.Excludes {
		if indices.Matches(wildcard, name) {
			s.passed.usedExcludes[wildcard] = true
		}
	}
	s.omit(caveats.Excluded, name)
	s.passed.hasExcluded = true
	return true
}

// noteInTarget takes a name that a wildcard or a pattern reaches in the target.
func (s *Selector) noteInTarget(name, sourceName string, takesDots bool) {
	switch {
	case s.excludes(sourceName):
	case startsWithDot(name) && !takesDots:
		s.omit(caveats.DotIndices, name)
	default:
		s.passed.inTarget[name] = sourceName
	}
}

// tellOmissions passes on what no pair has taken, and returns those of it that only the target has.
func (s *Selector) tellOmissions() (onlyInTarget []string) {
	for _, name := range slices.Sorted(maps.Keys(s.passed.inTarget)) {
		sourceName := s.passed.inTarget[name]
		_, sourceIsOmitted := s.passed.omitted[sourceName]
		if s.sourceOf[name] == "" && !s.isPaired[sourceName] && !sourceIsOmitted {
			onlyInTarget = append(onlyInTarget, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.passed.omitted)) {
		kind := s.passed.omitted[name]
		if kind == caveats.Excluded || (!s.isPaired[name] && s.sourceOf[name] == "") {
			s.Caveats.Omit(kind, name)
		}
	}
	for _, wildcard := range s.Options.Excludes {
		if !s.passed.usedExcludes[wildcard] {
			s.Sink.Warn(fmt.Sprintf("--exclude %q leaves nothing out; it takes a whole name of an index or a data stream, with * for any text", wildcard))
		}
	}
	return onlyInTarget
}

// checkPrivileges tells if the source's account may not be shown all that a wildcard matches.
func (s *Selector) checkPrivileges(wildcard string) {
	if s.SourcePrivileges.HidesIndices(wildcard) {
		s.Caveats.WarnOnce("%s shows the account only the indices that it has privileges on, and %s may match more", s.Source.Label, wildcard)
		s.Sink.NotCompared("any index that the source hides from the account")
	}
}
