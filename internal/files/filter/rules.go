// Package filter decides which paths a list of rules leaves out, as rsync does.
package filter

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

type rule struct {
	pattern string
	glob    *glob // nil if the pattern has no wildcard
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

// Rules is an ordered list, in which the first match decides.
type Rules struct {
	list  []rule
	index index
}

// Add appends the value of an --include or --exclude. As for rsync, a leading
// "+ " or "- " overrides the flag, and "!" clears the list.
func (r *Rules) Add(include bool, pattern string) error {
	switch {
	case pattern == "":
		return nil
	case pattern == "!":
		*r = Rules{}
		return nil
	case pattern == "+ " || pattern == "- ":
		return fmt.Errorf("the rule %q has no pattern", pattern)
	case len(pattern) >= maxPattern:
		return errLongPattern
	case len(r.list) >= maxRules:
		return fmt.Errorf("there may be %d patterns at most", maxRules)
	case strings.Contains(pattern, "\x00"):
		return fmt.Errorf("the pattern %q holds a NUL", pattern)
	case strings.HasPrefix(pattern, "+ "), strings.HasPrefix(pattern, "- "):
		include, pattern = pattern[0] == '+', pattern[2:]
	}
	r.append(newRule(include, pattern))
	return nil
}

func (r *Rules) append(next rule) {
	r.list = append(r.list, next)
	if next.glob == nil {
		r.index.add([]string{next.pattern})
	} else {
		r.index.add(next.glob.plainTexts())
	}
}

// AddFrom appends the rules of a file: one a line, with comments after '#' or ';'.
func (r *Rules) AddFrom(include bool, file io.Reader) error {
	limited := &io.LimitedReader{R: file, N: maxFileSize + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Split(scanLine)
	number := 1
	for ; lines.Scan(); number++ {
		line := lines.Text()
		if strings.IndexAny(line, "#;") == 0 {
			continue
		}
		if err := r.Add(include, line); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch {
	case limited.N == 0:
		return fmt.Errorf("a file of patterns may hold %d MiB at most", maxFileSize>>20)
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("line %d: %w", number, errLongPattern)
	}
	return lines.Err()
}

// scanLine is bufio.ScanLines for lines that may also end in a lone CR.
func scanLine(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	endsInLoneCR := end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n'
	if endsInLoneCR {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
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
	others := r.list
	*r = Rules{}
	r.append(newRule(false, Literal(path)))
	for _, other := range others {
		r.append(other)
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
	first := len(r.list) // of the rules that match
	try := func(i int) {
		if i < first && r.list[i].matches(path, isDir) {
			first = i
		}
	}
	if len(r.list) > fewRules {
		r.index.candidates(path, try)
	} else {
		for i := range r.list {
			try(i)
		}
	}
	return first < len(r.list) && !r.list[first].include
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
