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

// pairMatches takes what the server has found for a wildcard or a list, and
// returns the pairs to read. Whatever it leaves out is named in the summary.
func (s *Selector) pairMatches(r rule, found []*indices.Index) ([]Pair, error) {
	for _, term := range r.terms {
		isExclusion := strings.HasPrefix(term, "-")
		if strings.Contains(term, "*") && !isExclusion {
			s.checkPrivileges(term)
		}
	}
	var pairs []Pair
	for _, index := range found {
		if !s.keepsMatch(r, index) {
			continue
		}
		targetName := r.targetOf(index.Name)
		if err := indices.CheckName(targetName); err != nil {
			return nil, fmt.Errorf("%s would be renamed: %w", index.Name, err)
		}
		pairs = append(pairs, Pair{Source: index, SourceName: index.Name, TargetName: targetName, Implied: !r.hasOneTarget()})
	}
	return pairs, nil
}

func (s *Selector) keepsMatch(r rule, index *indices.Index) bool {
	// A server lets a wildcard match backing indices and aliases too.
	byOwnName := r.matches(index.Name)
	byBacking := slices.ContainsFunc(index.Backing, func(backing *indices.Index) bool { return r.matches(backing.Name) })
	isPartOfStream := index.DataStream != ""
	switch {
	case r.takesOut(index.Name) || s.excludes(index.Name) || (isPartOfStream && s.excludes(index.DataStream)):
		return false
	case slices.Contains(r.terms, index.Name):
		return true
	case isPartOfStream && !r.takesDots:
		s.omit(caveats.DataStreams, index.DataStream)
		return false
	case startsWithDot(index.Name) && !r.takesDots:
		s.omit(caveats.DotIndices, index.Name)
		return false
	case byOwnName:
		return true
	case index.IsStream() && (!byBacking || !r.takesDots || r.renamesByPattern()):
		s.omit(caveats.DataStreams, index.Name)
		return false
	case r.renamesByPattern():
		s.Sink.Fault(fmt.Errorf("%s matches %s only through an alias, so %s gives it no name; give it a --pair of its own, or --exclude it", index.Name, r.from, r.to))
		return false
	}
	err := s.checkAliasMatch(r, index)
	if err != nil {
		s.Sink.Fault(err)
	}
	return err == nil
}

// checkAliasMatch looks at an index that was found through an alias, since a server
// lets wildcards match those too. The whole index would be repaired, so an alias
// with a filter is refused, and one that the user hasn't spelled out gets a warning.
func (s *Selector) checkAliasMatch(r rule, index *indices.Index) error {
	var refusal error
	for _, alias := range slices.Sorted(maps.Keys(index.Aliases)) {
		if !r.matches(alias) {
			continue
		}
		if index.Aliases[alias].Filter != nil {
			refusal = s.Source.FilteredAliasError(alias, index.Name)
			continue // another alias may show all of the index
		}
		if !slices.Contains(r.terms, alias) {
			s.Sink.Warn(fmt.Sprintf("index %s is taken because its alias %s matches", index.Name, alias))
		}
		return nil
	}
	return refusal
}

// noteTargetMatches notes what a wildcard or a list reaches in the target.
func (s *Selector) noteTargetMatches(ctx context.Context, r rule) error {
	if s.Target == nil || r.hasOneTarget() {
		return nil
	}
	back := r.reversed()
	inTarget, err := s.Target.List(ctx, back.from)
	if err != nil {
		return err
	}
	for _, name := range inTarget.Names() {
		switch {
		case back.takesOut(name):
		case back.matches(name):
			s.noteInTarget(name, back.targetOf(name), back.takesDots)
		case !r.renamesByPattern(): // it was reached through an alias or a backing index
			s.noteInTarget(name, name, back.takesDots)
		}
	}
	return nil
}
