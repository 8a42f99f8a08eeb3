package selection

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// A rule is one --pair, or the indices of the two operands.
type rule struct {
	// from may be a name, an alias, a wildcard or a list. to is "" for the same names.
	from, to  string
	terms     []string
	takesDots bool
	// stars captures what each * of from matches. It is nil unless to has any.
	stars *regexp.Regexp
}

func newRule(from, to string, dotIndices bool) (rule, error) {
	r := rule{from: from, to: to, terms: indices.Terms(from), takesDots: dotIndices || startsWithDot(from)}
	count := strings.Count(to, "*")
	if count == 0 {
		return r, nil
	}
	if count != strings.Count(from, "*") || strings.Contains(from+to, ",") {
		return r, fmt.Errorf("%q is no name of an index, and can't rename %q: each must be one pattern, with * as often as in the other", to, from)
	}
	var err error
	r.stars, err = regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(from), `\*`, "(.*?)") + "$")
	return r, err
}

func (r rule) isWildcard() bool { return strings.ContainsAny(r.from, "*,") || r.from == "_all" }

func (r rule) renamesByPattern() bool { return r.stars != nil }

// hasOneTarget reports whether all that it matches would go to one name.
func (r rule) hasOneTarget() bool { return r.to != "" && !r.renamesByPattern() }

// reversed leads from the target's names to the source's. It is not for a rule with one target.
func (r rule) reversed() rule {
	if !r.renamesByPattern() {
		return r
	}
	back, _ := newRule(r.to, r.from, r.takesDots) // the two have passed its check the other way round
	return back
}

// lastMatch returns the term that decides on a name, or "".
func (r rule) lastMatch(name string) string {
	for _, term := range slices.Backward(r.terms) {
		if indices.Matches(strings.TrimPrefix(term, "-"), name) {
			return term
		}
	}
	return ""
}

func (r rule) matches(name string) bool { return r.lastMatch(name) != "" && !r.takesOut(name) }

// takesOut reports whether a term such as -logs-old removes the name from a list.
func (r rule) takesOut(name string) bool { return strings.HasPrefix(r.lastMatch(name), "-") }

// takes reports whether it chooses an index by this name.
func (r rule) takes(name string) bool {
	return r.matches(name) && (r.takesDots || !startsWithDot(name) || slices.Contains(r.terms, name))
}

// targetOf returns the target's name for one that matches.
func (r rule) targetOf(name string) string {
	if !r.renamesByPattern() {
		return cmp.Or(r.to, name)
	}
	renamed := r.to
	for _, matched := range r.stars.FindStringSubmatch(name)[1:] {
		renamed = strings.Replace(renamed, "*", matched, 1) // no name of an index has a * itself
	}
	return renamed
}

func startsWithDot(name string) bool { return strings.HasPrefix(name, ".") }
