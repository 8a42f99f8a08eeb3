// Package selection works out which pairs of indices and data streams the user means.
package selection

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// A Pair is an index or a data stream of the source, and its name in the target.
type Pair struct {
	Source *indices.Index
	// SourceName is the index's own name, or the alias by which the user has named it.
	SourceName string
	TargetName string
	// Implied marks an index that was not named by itself, but matched.
	Implied bool
	// awaitsAlias says that TargetName is the index's own only until the target has the alias SourceName.
	awaitsAlias bool
}

// Unit is a name for the pair that no other has, and that stays when its alias is copied.
func (p Pair) Unit() string {
	if p.awaitsAlias {
		return p.SourceName
	}
	return p.TargetName
}

// A Result is what the options select.
type Result struct {
	Pairs []Pair
	// OnlyInTarget are the indices that match in the target, and have no counterpart in the source.
	OnlyInTarget []string
}

// A Selector looks names up in the clusters.
type Selector struct {
	Options Options
	// Target is nil for a dump.
	Source, Target   *indices.Cluster
	SourcePrivileges indices.Privileges
	// CopiesAliases says that aliases will be made in the target, so that no index may take the name of one.
	CopiesAliases bool
	Mappings      indices.SharedMappings
	Sink          *finder.Sink
	Caveats       *caveats.Reporter

	chooser  *Chooser
	pairs    []Pair
	sourceOf map[string]string // by the name in the target
	isPaired map[string]bool   // by the name in the source
	passed   passedOver
}

// Select returns the pairs. One of many that can't be looked up is a fault of the sink, and is left out.
func (s *Selector) Select(ctx context.Context) (Result, error) {
	var err error
	s.chooser, err = s.Options.Chooser()
	if err != nil {
		return Result{}, err
	}
	s.pairs, s.sourceOf, s.isPaired, s.passed = nil, map[string]string{}, map[string]bool{}, newPassedOver()
	for _, r := range s.chooser.rules {
		if err := s.addNamed(ctx, r); err != nil {
			return Result{}, err
		}
	}
	if len(s.chooser.patterns) > 0 {
		if err := s.addMatching(ctx); err != nil {
			return Result{}, err
		}
	}
	onlyInTarget := s.tellOmissions()
	if len(s.pairs) == 0 && s.passed.hasExcluded {
		return Result{}, errors.New("--exclude leaves no index to read")
	}
	return Result{Pairs: s.pairs, OnlyInTarget: onlyInTarget}, nil
}

// addNamed adds what an operand or a --pair names.
func (s *Selector) addNamed(ctx context.Context, r rule) error {
	pairs, err := s.resolve(ctx, r)
	// If the server refuses one of several pairs, the others go on. Not so beside
	// a pattern, which would match the same index and send it to its namesake.
	othersCanGoOn := len(s.Options.Pairs) > 1 && len(s.Options.Patterns) == 0
	if indices.Status(err) != 0 && othersCanGoOn && ctx.Err() == nil {
		s.Sink.Fault(fmt.Errorf("%s: %w", r.from, err))
		return nil
	}
	if err != nil {
		return err
	}
	return s.add(pairs)
}

// addMatching adds the indices that the patterns match, except those that a --pair has taken.
func (s *Selector) addMatching(ctx context.Context) error {
	names, err := s.matchPatterns(ctx)
	if err != nil {
		return err
	}
	byPair := maps.Clone(s.isPaired)
	for _, name := range names {
		if byPair[name] || s.excludes(name) {
			continue
		}
		pairs, err := s.resolve(ctx, rule{from: name})
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil {
			s.Sink.Fault(fmt.Errorf("%s: %w", name, err))
			continue
		}
		for i := range pairs {
			pairs[i].Implied = true
		}
		if err := s.add(pairs); err != nil {
			return err
		}
	}
	return nil
}

// add drops a pair that is there already, and refuses two sources for one target.
func (s *Selector) add(pairs []Pair) error {
	for _, pair := range pairs {
		earlier := s.sourceOf[pair.TargetName]
		if earlier == pair.Source.Name {
			continue
		}
		if earlier != "" {
			return fmt.Errorf("both %s and %s would go to %s", earlier, pair.Source.Name, pair.TargetName)
		}
		s.Mappings.Share(pair.Source)
		s.pairs = append(s.pairs, pair)
		s.sourceOf[pair.TargetName] = pair.Source.Name
		s.isPaired[pair.Source.Name] = true
	}
	return nil
}

// resolve looks up a name, an alias, a wildcard or a list in the source.
func (s *Selector) resolve(ctx context.Context, r rule) ([]Pair, error) {
	found, err := s.Source.Resolve(ctx, r.from)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("%s has no index %s", s.Source.Label, r.from)
	case !r.isWildcard():
		return s.pairNamed(ctx, r, found)
	}
	pairs, err := s.pairMatches(r, found)
	if err != nil {
		return nil, err
	}
	if len(pairs) == 0 && !s.passed.hasExcluded {
		return nil, fmt.Errorf("%s has no index %s", s.Source.Label, r.from)
	}
	return pairs, s.noteTargetMatches(ctx, r)
}

// pairNamed takes what one name stands for.
func (s *Selector) pairNamed(ctx context.Context, r rule, found []*indices.Index) ([]Pair, error) {
	if s.excludes(r.from) {
		return nil, nil
	}
	// A dump can read all the indices behind an alias. A comparison can't tell which goes where.
	if len(found) > 1 && (r.to != "" || s.Target != nil) {
		return nil, SeveralIndicesError(s.Source, r.from, found)
	}
	var pairs []Pair
	for _, index := range found {
		if !s.excludes(index.Name) {
			pairs = append(pairs, Pair{Source: index, SourceName: index.Name, TargetName: index.Name, Implied: len(found) > 1})
		}
	}
	if len(found) > 1 || len(pairs) == 0 {
		return pairs, nil
	}
	var err error
	pairs[0].SourceName = r.from
	pairs[0].TargetName, err = s.targetName(ctx, r, found[0])
	pairs[0].awaitsAlias = pairs[0].TargetName != r.targetOf(r.from)
	return pairs, err
}

// targetName is the name that the user has given, unless that is an alias which is yet to be copied.
func (s *Selector) targetName(ctx context.Context, r rule, source *indices.Index) (string, error) {
	name := r.targetOf(r.from)
	if err := indices.CheckName(name); err != nil {
		return "", err
	}
	isAlias := name == r.from && name != source.Name
	if !isAlias || !s.CopiesAliases {
		return name, nil
	}
	if s.Target == nil {
		return source.Name, nil
	}
	inTarget, err := s.Target.List(ctx, name)
	if len(inTarget) == 0 {
		return source.Name, err
	}
	return name, err
}

// SeveralIndicesError refuses a name that has led to several indices where one is needed.
func SeveralIndicesError(cluster *indices.Cluster, name string, found []*indices.Index) error {
	return fmt.Errorf("%s: %s stands for %d indices, such as %s and %s, which may hold one id twice; pair concrete indices with --pair",
		cluster.Label, name, len(found), found[0].Name, found[1].Name)
}
