package selection

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// A pattern is one --index-pattern.
type pattern struct {
	expression *regexp.Regexp
	takesDots  bool
}

func (p pattern) takes(index string) bool {
	return p.expression.MatchString(index) && (p.takesDots || !startsWithDot(index))
}

// reachesDotIndex reports whether an index starts with a dot, and matches by
// its own name or by that of its data stream. The user may expect it to be read.
func (p pattern) reachesDotIndex(index string) bool {
	if !startsWithDot(index) {
		return false
	}
	stream := indices.StreamOf(index)
	return p.expression.MatchString(index) || (stream != "" && p.expression.MatchString(stream))
}

// matchPatterns returns the sorted names of the source's indices that match, or with no pattern, of all.
func (s *Selector) matchPatterns(ctx context.Context) ([]string, error) {
	inSource, err := s.Source.Names(ctx, "_all")
	if err != nil {
		return nil, err
	}
	s.checkPrivileges("*")
	var inTarget []string // those that no pattern has taken so far
	if s.Target != nil {
		inTarget, err = s.Target.Names(ctx, "_all")
		if err != nil {
			return nil, err
		}
	}
	texts := s.Options.Patterns
	if len(texts) == 0 {
		texts = []string{".*"}
	}

	var matched, dotIndices []string
	for _, text := range texts {
		expression, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("--index-pattern: %w", err)
		}
		p := pattern{expression: expression, takesDots: s.Options.DotIndices || strings.HasPrefix(text, `^\.`)}
		taken := filter(inSource, p.takes)
		if len(taken) == 0 {
			return nil, fmt.Errorf("%s has no index that matches %q", s.Source.Label, text)
		}
		matched = append(matched, taken...)
		dotIndices = append(dotIndices, filter(slices.Concat(inSource, inTarget), p.reachesDotIndex)...)
		for _, name := range filter(inTarget, p.takes) {
			if !inSorted(inSource, name) && !s.Options.isTargetOfPair(name) {
				s.result.OnlyInTarget = append(s.result.OnlyInTarget, name)
			}
		}
		inTarget = slices.DeleteFunc(inTarget, p.takes)
	}
	slices.Sort(matched)
	for _, name := range dotIndices {
		if !inSorted(matched, name) && !s.Options.isInPair(name) {
			s.Caveats.OmitHidden(name)
		}
	}
	return slices.Compact(matched), nil
}

func (o Options) isTargetOfPair(name string) bool {
	return slices.ContainsFunc(o.Pairs, func(pair string) bool { return strings.HasSuffix(pair, "="+name) })
}

func (o Options) isInPair(name string) bool {
	return slices.ContainsFunc(o.Pairs, func(pair string) bool { return slices.Contains(strings.Split(pair, "="), name) })
}

func filter(names []string, keep func(string) bool) []string {
	var kept []string
	for _, name := range names {
		if keep(name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func inSorted(names []string, name string) bool {
	_, found := slices.BinarySearch(names, name)
	return found
}
