package selection

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// A pattern is one --index-pattern, or for a whole cluster one that matches all.
type pattern struct {
	expression *regexp.Regexp
	takesDots  bool
}

func (p pattern) takes(name string) bool {
	return p.expression.MatchString(name) && (p.takesDots || !startsWithDot(name))
}

// matchPatterns returns the sorted names of the source's indices and data streams that match.
func (s *Selector) matchPatterns(ctx context.Context) ([]string, error) {
	inSource, err := s.Source.List(ctx, "_all")
	if err != nil {
		return nil, err
	}
	s.checkPrivileges("*")
	var inTarget indices.Listing
	if s.Target != nil {
		inTarget, err = s.Target.List(ctx, "_all")
		if err != nil {
			return nil, err
		}
	}
	var matched []string
	for _, p := range s.chooser.patterns {
		taken := s.match(p, inSource)
		if len(taken) == 0 {
			return nil, fmt.Errorf("%s has no index that matches %q", s.Source.Label, p.expression)
		}
		matched = append(matched, taken...)
		for name := range inTarget {
			if _, hasNamesake := inSource[name]; !hasNamesake && p.expression.MatchString(name) {
				s.noteInTarget(name, name, p.takesDots)
			}
		}
	}
	slices.Sort(matched)
	return slices.Compact(matched), nil
}

// match returns the names that one pattern takes, and notes those that it reaches and leaves out.
func (s *Selector) match(p pattern, listing indices.Listing) []string {
	var taken []string
	for name, backing := range listing {
		matchingBacking := slices.DeleteFunc(slices.Clone(backing), func(index string) bool { return !p.expression.MatchString(index) })
		switch {
		case p.takes(name):
			taken = append(taken, name)
		case !p.expression.MatchString(name) && len(matchingBacking) == 0:
		case s.excludes(name):
		case p.expression.MatchString(name):
			s.omit(caveats.DotIndices, name)
		case !p.takesDots:
			s.omit(caveats.DataStreams, name)
		case len(matchingBacking) == len(backing):
			taken = append(taken, name)
		default:
			taken = append(taken, matchingBacking...)
		}
	}
	return taken
}
