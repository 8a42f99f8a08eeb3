// Package selection works out which pairs of concrete indices the user means.
package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// Options name the indices. Either the operands do, or Pairs and Patterns.
type Options struct {
	// SourceIndex and TargetIndex are from the operands. SourceIndex may be an alias, a wildcard or a list.
	SourceIndex, TargetIndex string
	// Pairs read "SRC=DST".
	Pairs []string
	// Patterns are regular expressions. An index that matches goes to the same name in the target.
	Patterns []string
	// Excludes are wildcards for the source's names that are left out.
	Excludes []string
	// DotIndices lets patterns and wildcards match names that start with a dot.
	DotIndices bool
}

// WholeCluster reports whether nothing narrows the choice of indices.
func (o Options) WholeCluster() bool { return o.SourceIndex == "" && !o.hasPairsOrPatterns() }

func (o Options) hasPairsOrPatterns() bool { return len(o.Pairs) > 0 || len(o.Patterns) > 0 }

// OnlyNames reports whether every index is chosen by its name, and none by a pattern or a wildcard.
func (o Options) OnlyNames() bool {
	names := o.SourceIndex + strings.Join(o.Pairs, " ")
	hasWildcard := strings.ContainsAny(names, "*,") || strings.Contains(names, "_all")
	return !o.WholeCluster() && len(o.Patterns) == 0 && !hasWildcard
}

func (o Options) check() error {
	namedTwice := o.SourceIndex != "" && o.hasPairsOrPatterns()
	onlyTargetNamed := o.SourceIndex == "" && o.TargetIndex != ""
	if namedTwice || onlyTargetNamed {
		return errors.New("name the indices either in the URLs, the source's at least, or with --pair and --index-pattern")
	}
	// A URL may hold a password, which later messages would quote.
	isURL := func(text string) bool { return strings.Contains(text, "://") }
	if slices.ContainsFunc(o.Pairs, isURL) || slices.ContainsFunc(o.Patterns, isURL) {
		return errors.New("--pair and --index-pattern take names of indices, and one has got a URL")
	}
	return nil
}

// A Pair is an index of the source, and its name in the target.
type Pair struct {
	Source *indices.Index
	// SourceName is the index's own name, or the alias by which the user has named it.
	SourceName string
	TargetName string
	// Implied marks an index that was not named by itself, but matched.
	Implied bool
}

// A Result is what the options select.
type Result struct {
	Pairs []Pair
	// OnlyInTarget are the indices that match in the target, and have no namesake in the source.
	OnlyInTarget []string
}

// A Selector looks names up in the clusters.
type Selector struct {
	Options Options
	// Target is nil for a dump.
	Source, Target   *indices.Cluster
	SourcePrivileges indices.Privileges
	Sink             *finder.Sink
	Caveats          *caveats.Reporter

	result Result
}

// Select returns the pairs. One of many that can't be looked up is a fault of the sink, and is left out.
func (s *Selector) Select(ctx context.Context) (Result, error) {
	s.result = Result{}
	if err := s.Options.check(); err != nil {
		return Result{}, err
	}
	if s.Options.SourceIndex != "" {
		err := s.addNamed(ctx, s.Options.SourceIndex, s.Options.TargetIndex)
		return s.result, err
	}
	for _, pair := range s.Options.Pairs {
		from, to, _ := strings.Cut(pair, "=")
		if from == "" || to == "" {
			return Result{}, fmt.Errorf("--pair: want SRC=DST, got %q", pair)
		}
		if err := s.addNamed(ctx, from, to); err != nil {
			return Result{}, err
		}
	}
	if len(s.Options.Patterns) == 0 && len(s.Options.Pairs) > 0 {
		return s.result, nil
	}
	err := s.addMatching(ctx)
	return s.result, err
}

// addNamed adds what an operand or a --pair names. to may be "", for the same name.
func (s *Selector) addNamed(ctx context.Context, from, to string) error {
	pairs, err := s.resolve(ctx, from, to)
	// If the server refuses one of several pairs, the others go on. Not so beside
	// a pattern, which would match the same index and send it to its namesake.
	othersCanGoOn := len(s.Options.Pairs) > 1 && len(s.Options.Patterns) == 0
	if indices.Status(err) != 0 && othersCanGoOn && ctx.Err() == nil {
		s.Sink.Fault(fmt.Errorf("%s: %w", from, err))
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
	paired := map[string]bool{}
	for _, pair := range s.result.Pairs {
		paired[pair.Source.Name] = true
	}
	for _, name := range names {
		if paired[name] {
			continue
		}
		pairs, err := s.resolve(ctx, name, "")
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
		i := slices.IndexFunc(s.result.Pairs, func(other Pair) bool { return other.TargetName == pair.TargetName })
		if i < 0 {
			s.result.Pairs = append(s.result.Pairs, pair)
			continue
		}
		if earlier := s.result.Pairs[i].Source.Name; earlier != pair.Source.Name {
			return fmt.Errorf("both %s and %s would go to %s", earlier, pair.Source.Name, pair.TargetName)
		}
	}
	return nil
}

// resolve looks up a name, an alias, a wildcard or a list in the source.
func (s *Selector) resolve(ctx context.Context, from, to string) ([]Pair, error) {
	found, err := s.Source.Resolve(ctx, from)
	if err != nil {
		return nil, err
	}
	wildcard := strings.ContainsAny(from, "*,") || from == "_all"
	var allMatches []string // hidden indices too, which Resolve doesn't show
	if wildcard && len(found) > 0 {
		allMatches, err = s.Source.Names(ctx, from)
		if err != nil {
			return nil, err
		}
		found = s.filterMatches(from, found, allMatches)
	}

	// A dump can read all the indices behind an alias. A comparison can't tell which goes where.
	needsOneIndex := to != "" || (s.Target != nil && !wildcard)
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%s has no index %s", s.Source.Label, from)
	case len(found) == 1 && !wildcard:
		return onePair(found[0], from, cmp.Or(to, from))
	case len(found) == 1 && to != "":
		return onePair(found[0], found[0].Name, to)
	case needsOneIndex:
		return nil, SeveralIndicesError(s.Source, from, found)
	}
	pairs := make([]Pair, len(found))
	for i, index := range found {
		pairs[i] = Pair{Source: index, SourceName: index.Name, TargetName: index.Name, Implied: true}
	}
	if s.Target == nil {
		return pairs, nil
	}
	return pairs, s.noteTargetMatches(ctx, from, allMatches)
}

func onePair(source *indices.Index, sourceName, targetName string) ([]Pair, error) {
	if err := indices.CheckName(targetName); err != nil {
		return nil, err
	}
	return []Pair{{Source: source, SourceName: sourceName, TargetName: targetName}}, nil
}

// SeveralIndicesError refuses a name that has led to several indices where one is needed.
func SeveralIndicesError(cluster *indices.Cluster, name string, found []*indices.Index) error {
	return fmt.Errorf("%s: %s stands for %d indices, such as %s and %s, which may hold one id twice; pair concrete indices with --pair",
		cluster.Label, name, len(found), found[0].Name, found[1].Name)
}

// checkPrivileges tells if the source's account may not be shown all that a wildcard matches.
func (s *Selector) checkPrivileges(wildcard string) {
	if s.SourcePrivileges.HidesIndices(wildcard) {
		s.Caveats.WarnOnce("%s shows the account only the indices that it has privileges on, and %s may match more", s.Source.Label, wildcard)
		s.Sink.NotCompared("any index that the source hides from the account")
	}
}

func startsWithDot(name string) bool { return strings.HasPrefix(name, ".") }
