package selection

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// filterMatches takes the indices that the server has found for a wildcard or a
// list, and returns those to read. allMatches also has the hidden ones, which the
// server skips. Whatever is skipped, there or here, is named in the summary.
func (s *Selector) filterMatches(expression string, found []*indices.Index, allMatches []string) []*indices.Index {
	terms := strings.Split(expression, ",")
	if expression == "_all" {
		terms = []string{"*"}
	}
	for _, term := range terms {
		isExclusion := strings.HasPrefix(term, "-")
		if strings.Contains(term, "*") && !isExclusion {
			s.checkPrivileges(term)
		}
	}

	var kept []*indices.Index
	visible := map[string]bool{}
	for _, index := range found {
		isDotIndex := startsWithDot(index.Name) && index.DataStream == ""
		if isDotIndex && !s.takesDots(expression) {
			continue
		}
		visible[index.Name] = true
		if err := s.checkAliasMatch(terms, index); err != nil {
			s.Sink.Fault(err)
			continue
		}
		kept = append(kept, index)
	}
	for _, name := range allMatches {
		if !visible[name] {
			s.Caveats.OmitHidden(name)
		}
	}
	return kept
}

func (s *Selector) takesDots(expression string) bool {
	return s.Options.DotIndices || startsWithDot(expression)
}

// checkAliasMatch looks at an index that was found through an alias, since a server
// lets wildcards match those too. The whole index would be repaired, so an alias
// with a filter is refused, and one that the user hasn't spelled out gets a warning.
func (s *Selector) checkAliasMatch(terms []string, index *indices.Index) error {
	matches := func(name string) bool {
		return slices.ContainsFunc(terms, func(term string) bool { return indices.Matches(term, name) })
	}
	if matches(index.Name) || index.DataStream != "" {
		return nil
	}
	var refusal error
	for _, alias := range filter(slices.Sorted(maps.Keys(index.Aliases)), matches) {
		if index.Aliases[alias].Filter != nil {
			refusal = s.Source.FilteredAliasError(alias, index.Name)
			continue // another alias may show all of the index
		}
		if !slices.Contains(terms, alias) {
			s.Sink.Warn(fmt.Sprintf("index %s is taken because its alias %s matches", index.Name, alias))
		}
		return nil
	}
	return refusal
}

// noteTargetMatches notes what a wildcard or a list matches in the target and not in the source.
func (s *Selector) noteTargetMatches(ctx context.Context, expression string, inSource []string) error {
	inTarget, err := s.Target.Names(ctx, expression)
	if err != nil {
		return err
	}
	for _, name := range inTarget {
		switch {
		case inSorted(inSource, name):
			continue
		case indices.StreamOf(name) != "":
			s.Caveats.Omit(caveats.TargetOnlyIndices, name)
		case startsWithDot(name) && !s.takesDots(expression):
			s.Caveats.OmitHidden(name)
		default:
			s.result.OnlyInTarget = append(s.result.OnlyInTarget, name)
		}
	}
	return nil
}
