// Package filter decides which paths a list of rules leaves out, as rsync does.
//
// Rules is the list of the command line. A View adds the merge files that are in
// force in one directory of one side, and a Checker finds the View for any path.
package filter

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	// maxPattern is the length from which rsync drops a rule with only a warning.
	maxPattern = 4096
	// These two end a file that never does.
	maxRules    = 1_000_000
	maxFileSize = 64 << 20
	// fewRules are tried one by one, which is quicker than to look them up.
	fewRules = 16
)

var errLongPattern = fmt.Errorf("a pattern may be %d bytes long at most", maxPattern-1)

// Rules is an ordered list, in which the first match decides.
type Rules struct {
	list  []rule
	index index
	// deleteExcluded makes a rule that names no side one of the sender's.
	deleteExcluded bool
	// cleared says that the list had a "!", which in a directory's file also ends what is inherited.
	cleared bool
	// These say what kinds of rule the list has. A qualified one is any but a plain include or exclude.
	hasQualified, hasDirMerge, hasAbsolute, hasXattr bool
	// mergeNames is nil until the list has a dir-merge rule. Copies of the list share it.
	mergeNames *mergeNames
	warnings   []string
}

func (r *Rules) append(next rule) {
	r.list = append(r.list, next)
	switch {
	case next.dirMerge != nil, next.negated, next.absolute:
		r.index.add(nil) // it may match a path that holds none of its text
	case next.glob == nil:
		r.index.add([]string{next.pattern})
	default:
		r.index.add(next.glob.plainTexts())
	}
	r.hasQualified = r.hasQualified || next.dirMerge != nil || next.modifiers != modifiers{}
	r.hasDirMerge = r.hasDirMerge || next.dirMerge != nil
	if next.dirMerge != nil {
		r.mergeNames = cmp.Or(r.mergeNames, &mergeNames{})
		r.mergeNames.perDirectory.Store(path.Base(next.dirMerge.name), true)
	}
	r.hasAbsolute = r.hasAbsolute || next.absolute
	r.hasXattr = r.hasXattr || next.xattr
}

// Literal returns the pattern that matches one path from the top, whatever its characters.
func Literal(path string) string {
	if strings.ContainsAny(path, wildcards) {
		path = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
	}
	return "/" + path
}

// Forbid puts a rule first that excludes one path, on both sides.
func (r *Rules) Forbid(path string) {
	first := newRule(false, Literal(path))
	if r.deleteExcluded {
		first.sides = Sender | Receiver
	}
	r.prepend(first)
}

// Admit puts a rule first that includes one directory.
func (r *Rules) Admit(dir string) { r.prepend(newRule(true, Literal(dir)+"/")) }

// prepend builds a new list, so a copy of r keeps its own.
func (r *Rules) prepend(first rule) {
	all := slices.Concat([]rule{first}, r.list)
	*r = Rules{deleteExcluded: r.deleteExcluded, mergeNames: r.mergeNames}
	for _, next := range all {
		r.append(next)
	}
}

// Spaced returns the patterns that end in white space, which editors leave
// behind unseen, and which rsync takes for part of the name.
func (r *Rules) Spaced() (patterns []string) {
	for _, rule := range r.list {
		if strings.TrimRight(rule.pattern, " \t") != rule.pattern {
			patterns = append(patterns, rule.pattern)
		}
	}
	return patterns
}

// Empty reports whether there are no rules.
func (r *Rules) Empty() bool { return len(r.list) == 0 }

// HasDirMerge reports whether files in the trees may add rules.
func (r *Rules) HasDirMerge() bool { return r.hasDirMerge }

// XattrRules spells the rules that pick extended attributes, each as --filter takes it.
func (r *Rules) XattrRules() (rules []string) {
	for i := range r.list {
		if r.list[i].xattr {
			rules = append(rules, r.list[i].String())
		}
	}
	return rules
}

// NeedsTree reports whether a View makes use of its Tree.
func (r *Rules) NeedsTree() bool { return r.hasDirMerge || r.hasAbsolute }

// ForRsync spells the rules as a file for --filter='. -' under --from0. If all
// came from Add and AddFrom, it also serves for --exclude-from.
func (r *Rules) ForRsync() string {
	var file strings.Builder
	for i := range r.list {
		file.WriteString(r.list[i].String() + "\x00")
	}
	return file.String()
}

// Excludes reports whether the rules leave out path on both sides, wherever the
// trees are and whatever their merge files say. The caller doesn't descend into
// a directory that they do. A View knows more.
func (r *Rules) Excludes(path string, isDir bool) bool {
	q := question{path: path, isDir: isDir, side: Sender}
	if !r.hasQualified {
		return r.decide(&q, "") == excluded
	}
	hidden := r.decide(&q, "") == excluded
	q.side = Receiver
	protected := hidden && r.decide(&q, "") == excluded
	q.inDeletedDir = true
	return protected && r.decide(&q, "") == excluded
}

// CopiesXattr reports whether an extended attribute counts on a side. asRoot says whether root writes to the target.
func (r *Rules) CopiesXattr(name string, side Side, asRoot bool) bool {
	if !r.hasXattr {
		return CopiesXattr(name, side, asRoot)
	}
	// The receiver also drops from the source's what its own rules exclude.
	return !isFakeSuper(name, side) && r.decide(&question{path: name, side: side, xattr: true}, "") != excluded &&
		r.decide(&question{path: name, side: Receiver, xattr: true}, "") != excluded
}

// CopiesXattr is Rules.CopiesXattr where no rule picks extended attributes.
func CopiesXattr(name string, side Side, asRoot bool) bool {
	switch {
	case isFakeSuper(name, side):
		return false
	case !hasNamespaces:
		return true
	case asRoot:
		return !strings.HasPrefix(name, "system.")
	}
	return strings.HasPrefix(name, "user.")
}

// isFakeSuper reports whether an attribute is one that --fake-super keeps, which rsync doesn't send.
func isFakeSuper(name string, side Side) bool {
	return side == Sender && strings.HasPrefix(name, "user.rsync.%")
}
