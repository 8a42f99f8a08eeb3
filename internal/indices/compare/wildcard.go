package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// siftMatches takes what a wildcard or a list has led to, and returns the indices
// to read. It notes the others that it reaches, which the server or we have passed over.
func (s *Scan) siftMatches(expression string, found []*indices.Index, reached []string) []*indices.Index {
	terms := strings.Split(expression, ",")
	if expression == "_all" {
		terms = []string{"*"}
	}
	for _, term := range terms {
		if strings.Contains(term, "*") && !strings.HasPrefix(term, "-") {
			s.checkReach(term)
		}
	}
	passedOver := map[string]bool{}
	for _, name := range reached {
		passedOver[name] = true
	}
	var kept []*indices.Index
	for _, x := range found {
		if strings.HasPrefix(x.Name, ".") && x.DataStream == "" && !s.takesDots(expression) {
			continue
		}
		delete(passedOver, x.Name)
		if s.admitThroughAlias(terms, x) {
			kept = append(kept, x)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(passedOver)) {
		s.omitted.addUnmatched(name)
	}
	return kept
}

func (s *Scan) takesDots(expression string) bool {
	return s.DotIndices || strings.HasPrefix(expression, ".")
}

// noteTargetMatches names what a wildcard or a list reaches in the target and not in the source.
func (s *Scan) noteTargetMatches(ctx context.Context, expression string, inSource []string) error {
	names, err := s.Target.Names(ctx, expression)
	for _, name := range names {
		_, shared := slices.BinarySearch(inSource, name)
		switch {
		case shared:
		case indices.StreamOf(name) != "":
			s.omitted.add(targetIndices, name)
		case strings.HasPrefix(name, ".") && !s.takesDots(expression):
			s.omitted.addUnmatched(name)
		default:
			s.withoutNamesake = append(s.withoutNamesake, name)
		}
	}
	return err
}

// admitThroughAlias guards an index whose own name doesn't match. A server lets a
// wildcard match aliases too, and the index behind one would be repaired whole.
func (s *Scan) admitThroughAlias(terms []string, x *indices.Index) bool {
	matches := func(name string) bool {
		return slices.ContainsFunc(terms, func(term string) bool { return indices.Matches(term, name) })
	}
	if matches(x.Name) || x.DataStream != "" {
		return true
	}
	filtered := ""
	for _, alias := range slices.Sorted(maps.Keys(x.Aliases)) {
		switch {
		case !matches(alias):
		case x.Aliases[alias].Filter != nil:
			filtered = alias
		default:
			if !slices.Contains(terms, alias) {
				s.sink.Warn(fmt.Sprintf("index %s is taken because its alias %s matches", x.Name, alias))
			}
			return true
		}
	}
	if filtered != "" {
		s.sink.Fault(fmt.Errorf("%s: %s is an alias with a filter, which hides part of %s; name the index, and narrow it with --query", s.Source.Label, filtered, x.Name))
	}
	return filtered == ""
}
