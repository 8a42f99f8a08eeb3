package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// A route is an index of the source, and its name in the target.
type route struct {
	from *indices.Index
	to   string
	// alias is the name that led to from, if that was no wildcard.
	alias string
	// implied marks an index that was not named by itself.
	implied bool
}

// routes turns operands and flags into pairs of concrete indices.
func (s *Scan) routes(ctx context.Context) ([]route, error) {
	if s.SourceIndex != "" && len(s.Pair)+len(s.IndexPattern) > 0 || s.SourceIndex == "" && s.TargetIndex != "" {
		return nil, errors.New("name the indices either in the URLs, the source's at least, or with --pair and --index-pattern")
	}
	if strings.Contains(strings.Join(slices.Concat(s.Pair, s.IndexPattern), " "), "://") { // which may hold a password
		return nil, errors.New("--pair and --index-pattern take names of indices, and one has got a URL")
	}
	var routes []route
	add := func(from, to string, implied bool) error {
		found, err := s.resolve(ctx, from, to)
		// Under a pattern, a pair that is lost would leave its source to be paired with a namesake.
		pairIsLost := !implied && len(s.Pair) > 1 && len(s.IndexPattern) == 0 && indices.Status(err) != 0
		if err != nil && ctx.Err() == nil && (implied || pairIsLost) {
			s.sink.Fault(fmt.Errorf("%s: %w", from, err))
			return nil
		}
		for _, r := range found {
			i := slices.IndexFunc(routes, func(other route) bool { return other.to == r.to })
			if r.implied = r.implied || implied; i < 0 {
				routes = append(routes, r)
			} else if routes[i].from.Name != r.from.Name {
				return fmt.Errorf("both %s and %s would go to %s", routes[i].from.Name, r.from.Name, r.to)
			}
		}
		return err
	}
	if s.SourceIndex != "" {
		err := add(s.SourceIndex, s.TargetIndex, false)
		return routes, err
	}
	for _, pair := range s.Pair {
		from, to, ok := strings.Cut(pair, "=")
		if !ok || from == "" || to == "" {
			return nil, fmt.Errorf("--pair: want SRC=DST, got %q", pair)
		}
		if err := add(from, to, false); err != nil {
			return nil, err
		}
	}
	if len(s.Pair) > 0 && len(s.IndexPattern) == 0 {
		return routes, nil
	}
	names, err := s.matchPatterns(ctx)
	if err != nil {
		return nil, err
	}
	paired := slices.Clone(routes)
	for _, name := range names {
		if slices.ContainsFunc(paired, func(r route) bool { return r.from.Name == name }) {
			continue
		}
		if err := add(name, "", true); err != nil {
			return nil, err
		}
	}
	return routes, nil
}

func (s *Scan) resolve(ctx context.Context, from, to string) ([]route, error) {
	found, err := s.Source.Resolve(ctx, from)
	if err != nil {
		return nil, err
	}
	wildcard := strings.ContainsAny(from, "*,") || from == "_all"
	var reached []string
	if wildcard && len(found) > 0 {
		if reached, err = s.Source.Names(ctx, from); err != nil {
			return nil, err
		}
		found = s.siftMatches(from, found, reached)
	}
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%s has no index %s", s.Source.Label, from)
	case len(found) == 1 && (!wildcard || to != ""):
		r := route{from: found[0], to: cmp.Or(to, from)}
		if !wildcard {
			r.alias = from
		}
		return []route{r}, indices.CheckName(r.to)
	case to != "" || s.Target != nil && !wildcard:
		return nil, severalError(s.Source, from, found)
	}
	routes := make([]route, len(found))
	for i, x := range found {
		routes[i] = route{from: x, to: x.Name, implied: true}
	}
	if s.Target == nil {
		return routes, nil
	}
	return routes, s.noteTargetMatches(ctx, from, reached)
}

// warnOfExtras names the target's indices that no pair leads to. One without a
// namesake in the source may still be written, through an alias.
func (s *Scan) warnOfExtras(written map[string]*indices.Index) {
	for _, name := range s.withoutNamesake {
		if written[name] == nil {
			s.sink.Warn("index " + name + " is only in the target, and is left as it is")
			s.omitted.add(targetIndices, name)
		}
	}
}

func severalError(c *indices.Cluster, name string, found []*indices.Index) error {
	return fmt.Errorf("%s: %s stands for %d indices, such as %s and %s, which may hold one id twice; pair concrete indices with --pair",
		c.Label, name, len(found), found[0].Name, found[1].Name)
}

// matchPatterns returns the source's indices that match, or with no pattern, all.
func (s *Scan) matchPatterns(ctx context.Context) ([]string, error) {
	names, err := s.Source.Names(ctx, "_all")
	if err != nil {
		return nil, err
	}
	s.checkReach("*")
	var others []string
	if s.Target != nil {
		if others, err = s.Target.Names(ctx, "_all"); err != nil {
			return nil, err
		}
	}
	patterns := s.IndexPattern
	if len(patterns) == 0 {
		patterns = []string{".*"}
	}
	var matched, reached []string
	for _, text := range patterns {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("--index-pattern: %w", err)
		}
		dots := s.DotIndices || strings.HasPrefix(text, `^\.`)
		misses := func(name string) bool { return !pattern.MatchString(name) || strings.HasPrefix(name, ".") && !dots }
		found := slices.DeleteFunc(slices.Clone(names), misses)
		if len(found) == 0 {
			return nil, fmt.Errorf("%s has no index that matches %q", s.Source.Label, text)
		}
		matched = append(matched, found...)
		reached = append(reached, slices.DeleteFunc(slices.Concat(names, others), func(name string) bool {
			stream := indices.StreamOf(name)
			return !strings.HasPrefix(name, ".") || !pattern.MatchString(name) && (stream == "" || !pattern.MatchString(stream))
		})...)
		others = slices.DeleteFunc(others, func(name string) bool {
			if !misses(name) && !slices.Contains(names, name) && !slices.ContainsFunc(s.Pair, func(p string) bool { return strings.HasSuffix(p, "="+name) }) {
				s.withoutNamesake = append(s.withoutNamesake, name)
			}
			return !misses(name)
		})
	}
	slices.Sort(matched)
	for _, name := range reached {
		_, taken := slices.BinarySearch(matched, name)
		if !taken && !slices.ContainsFunc(s.Pair, func(pair string) bool { return slices.Contains(strings.Split(pair, "="), name) }) {
			s.omitted.addUnmatched(name)
		}
	}
	return slices.Compact(matched), nil
}
