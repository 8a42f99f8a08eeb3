package selection

import (
	"errors"
	"slices"
	"strings"
)

// Options name the indices. Either the operands do, or Pairs and Patterns.
type Options struct {
	// SourceIndex and TargetIndex are from the operands. SourceIndex may be an alias, a wildcard or a list.
	SourceIndex, TargetIndex string
	// Pairs read "SRC=DST". Each * of DST stands for what the same * of SRC has matched.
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
	if slices.ContainsFunc(o.Excludes, isURL) {
		return errors.New("--exclude takes names of indices, and has got a URL")
	}
	if slices.ContainsFunc(o.Pairs, isURL) || slices.ContainsFunc(o.Patterns, isURL) {
		return errors.New("--pair and --index-pattern take names of indices, and one has got a URL")
	}
	return nil
}
