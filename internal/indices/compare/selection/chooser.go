package selection

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// A Chooser applies Options to names. It asks no server, and so knows no aliases.
type Chooser struct {
	rules    []rule
	patterns []pattern
	excludes []string
}

// Chooser fails if the options can't be meant.
func (o Options) Chooser() (*Chooser, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	c := &Chooser{excludes: o.Excludes}
	if o.SourceIndex != "" {
		r, err := newRule(o.SourceIndex, o.TargetIndex, o.DotIndices)
		if err != nil {
			return nil, err
		}
		c.rules = append(c.rules, r)
	}
	for _, pair := range o.Pairs {
		from, to, _ := strings.Cut(pair, "=")
		if from == "" || to == "" {
			return nil, fmt.Errorf("--pair: want SRC=DST, got %q", pair)
		}
		r, err := newRule(from, to, o.DotIndices)
		if err != nil {
			return nil, fmt.Errorf("--pair: %w", err)
		}
		c.rules = append(c.rules, r)
	}
	texts := o.Patterns
	if o.WholeCluster() {
		texts = []string{".*"}
	}
	for _, text := range texts {
		expression, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("--index-pattern: %w", err)
		}
		c.patterns = append(c.patterns, pattern{expression: expression, takesDots: o.DotIndices || strings.HasPrefix(text, `^\.`)})
	}
	return c, nil
}

// Targets returns the names that an index or a data stream of the source has in
// the target: none if it is not chosen, and several if several pairs name it.
func (c *Chooser) Targets(name string) []string {
	if c.Excludes(name) {
		return nil
	}
	var targets []string
	for _, r := range c.rules {
		if r.takes(name) && !slices.Contains(targets, r.targetOf(name)) {
			targets = append(targets, r.targetOf(name))
		}
	}
	if targets == nil && slices.ContainsFunc(c.patterns, func(p pattern) bool { return p.takes(name) }) {
		return []string{name}
	}
	return targets
}

// Reach returns names and wildcards that lead to all that is chosen in the source, and maybe more.
func (c *Chooser) Reach() []string {
	if len(c.patterns) > 0 {
		return []string{"*"}
	}
	var terms []string
	for _, r := range c.rules {
		terms = append(terms, indices.Terms(r.from)...)
	}
	return slices.DeleteFunc(terms, func(term string) bool { return strings.HasPrefix(term, "-") })
}

// Excludes reports whether --exclude leaves out this name of the source.
func (c *Chooser) Excludes(name string) bool {
	return slices.ContainsFunc(c.excludes, func(wildcard string) bool { return indices.Matches(wildcard, name) })
}
