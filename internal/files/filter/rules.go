// Package filter decides which paths include and exclude rules leave out, as rsync does.
package filter

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxPattern is the length from which rsync drops a rule with only a warning.
const maxPattern = 4096

type rule struct {
	include bool
	pattern string
	dirOnly bool
	glob    glob
	scope   scope
	// Both let a pattern see a slash that the path lacks: "**/x" at the top,
	// and "x/***" on the directory itself.
	leadingSlash, dirSlash bool
}

// A scope is the part of a path that a pattern must match.
type scope int

const (
	wholePath scope = -1
	anyTail   scope = 0
	// A scope above 0 is that many names from the end.
)

// Rules is an ordered list, in which the first match decides.
type Rules struct {
	list []rule
}

// Add appends the value of an --include or --exclude. As for rsync, a leading
// "+ " or "- " overrides the flag, and "!" clears the list.
func (r *Rules) Add(include bool, pattern string) error {
	switch {
	case pattern == "":
		return nil
	case pattern == "!":
		r.list = nil
		return nil
	case pattern == "+ " || pattern == "- ":
		return fmt.Errorf("the rule %q has no pattern", pattern)
	case len(pattern) >= maxPattern:
		return fmt.Errorf("a pattern may be %d bytes long at most", maxPattern-1)
	case strings.Contains(pattern, "\x00"):
		return fmt.Errorf("the pattern %q holds a NUL", pattern)
	case strings.HasPrefix(pattern, "+ "), strings.HasPrefix(pattern, "- "):
		include, pattern = pattern[0] == '+', pattern[2:]
	}
	r.list = append(r.list, newRule(include, pattern))
	return nil
}

// AddFrom appends the rules of a file: one a line, with comments after '#' or ';'.
func (r *Rules) AddFrom(include bool, file io.Reader) error {
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		if strings.IndexAny(line, "#;") == 0 {
			continue
		}
		if err := r.Add(include, line); err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

// Literal returns the pattern that matches one path from the top, whatever its characters.
func Literal(path string) string {
	if strings.ContainsAny(path, wildcards) {
		path = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
	}
	return "/" + path
}

// Forbid puts a rule first that excludes one path.
func (r *Rules) Forbid(path string) {
	r.list = append([]rule{newRule(false, Literal(path))}, r.list...)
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

// ForRsync spells the rules as an exclude file to be read under --from0.
func (r *Rules) ForRsync() string {
	var file strings.Builder
	for _, rule := range r.list {
		sign := "- "
		if rule.include {
			sign = "+ "
		}
		file.WriteString(sign + rule.pattern + "\x00")
	}
	return file.String()
}

// Excludes reports whether the rules leave out path. The caller doesn't
// descend into a directory that they do.
func (r *Rules) Excludes(path string, isDir bool) bool {
	for i := range r.list {
		if r.list[i].matches(path, isDir) {
			return !r.list[i].include
		}
	}
	return false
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
		r.scope = scope(1 + strings.Count(pattern, "/"))
	}
	r.glob = compile(pattern)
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
	return r.glob.matches(path, r.scope == anyTail)
}
