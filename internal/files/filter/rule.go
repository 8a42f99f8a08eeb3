package filter

import "strings"

// A Side is one of the two uses of the rules, or both.
type Side uint8

const (
	// Sender rules hide what the source has.
	Sender Side = 1 << iota
	// Receiver rules protect what the target has from deletion.
	Receiver
)

// modifiers are what stands between a rule's name and its pattern.
type modifiers struct {
	sides      Side // 0 if it names none, and so holds for both
	absolute   bool
	negated    bool
	perishable bool
	xattr      bool
}

type rule struct {
	pattern string
	glob    *glob // nil if the pattern has no wildcard
	// dirMerge is set for a rule that has no pattern, but stands for the rules of a file in each directory.
	dirMerge *mergeFile
	modifiers
	scope   scope
	include bool
	dirOnly bool
	// Both let a pattern see a slash that the path lacks: "**/x" at the top,
	// and "x/***" on the directory itself.
	leadingSlash, dirSlash bool
}

// A scope is the part of a path that a pattern must match.
type scope int16

const (
	wholePath scope = -1
	anyTail   scope = 0
	// A scope above 0 is that many names from the end.
)

func (r *rule) holdsFor(side Side) bool { return r.sides == 0 || r.sides&side != 0 }

// String spells the rule as --filter takes it.
func (r *rule) String() string {
	text, operand := "-", r.pattern
	addIf := func(wanted bool, letter string) {
		if wanted {
			text += letter
		}
	}
	if file := r.dirMerge; file != nil {
		text, operand = ":", file.name
		addIf(file.cvs, "C")
		addIf(!file.cvs && file.bare && r.include, "+")
		addIf(!file.cvs && file.bare && !r.include, "-")
		addIf(!file.cvs && file.notInherited, "n")
		addIf(!file.cvs && file.words, "w")
	} else if r.include {
		text = "+"
	}
	addIf(r.absolute, "/")
	addIf(r.negated, "!")
	addIf(r.sides&Sender != 0, "s")
	addIf(r.sides&Receiver != 0, "r")
	addIf(r.perishable, "p")
	addIf(r.xattr, "x")
	return text + " " + operand
}

func newRule(include bool, pattern string) rule {
	r := rule{include: include, pattern: pattern}
	if len(pattern) > 1 {
		pattern, r.dirOnly = strings.CutSuffix(pattern, "/")
	}
	r.leadingSlash, r.dirSlash = strings.HasPrefix(pattern, "**"), strings.HasSuffix(pattern, "***")
	pattern, anchored := strings.CutPrefix(pattern, "/")
	switch {
	case anchored || r.leadingSlash:
		r.scope = wholePath
	case strings.Contains(pattern, "**"):
		r.scope = anyTail
	default:
		r.scope = scope(1 + strings.Count(pattern, "/")) //nolint:gosec // maxPattern bounds it
	}
	if strings.ContainsAny(pattern, wildcards) { // a backslash escapes only then
		r.glob = compile(pattern)
	}
	return r
}

func (r *rule) matches(path string, isDir bool) bool {
	if r.dirOnly && !isDir {
		return false
	}
	if r.leadingSlash {
		path = "/" + path
	}
	if r.dirSlash && isDir {
		path += "/"
	}
	start := len(path) + 1
	for range r.scope {
		if start == 0 {
			return false // too few names
		}
		start = strings.LastIndexByte(path[:start-1], '/') + 1
	}
	if r.scope > 0 {
		path = path[start:]
	}
	if r.glob == nil {
		return path == strings.TrimPrefix(strings.TrimSuffix(r.pattern, "/"), "/")
	}
	return r.glob.matches(path, r.scope == anyTail)
}
