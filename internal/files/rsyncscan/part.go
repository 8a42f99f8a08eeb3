package rsyncscan

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/files/filter"
	"syncpipe/internal/parts"
)

// maxRulesPerBound keeps the rules few, since rsync tries them one by one on every entry.
const maxRulesPerBound = 200

// rulesForPart returns filter options that keep rsync out of most of the other
// parts of the job. They only save time: the report drops what gets through.
func rulesForPart(part parts.Part) []string {
	patterns := slices.Concat(patternsBeside(part.After, anyByteBelow), patternsBeside(part.UpTo, anyByteAbove))
	if len(part.After) > 0 {
		patterns = append(patterns, filter.Literal(strings.Join(part.After, "/")))
	}
	var args []string
	for _, pattern := range patterns {
		// "p" makes a rule perishable, so that a directory which must go is still listed whole.
		// "sr" makes it hold for both sides even under --delete-excluded.
		args = append(args, "--filter=-psr "+pattern)
	}
	return args
}

func anyByteBelow(c byte) string { return fmt.Sprintf("[\x01-\\%c]", c-1) }

func anyByteAbove(c byte) string { return fmt.Sprintf("[!\x01-\\%c]", c) }

// patternsBeside returns patterns for the paths that sort on one side of a bound.
// rsync has no rule for "sorts before", so there is one for each byte at which
// a path may first differ. Those before "cd" are "/[\x01-b]*" and "/c[\x01-c]*".
func patternsBeside(bound parts.Position, otherByte func(c byte) string) []string {
	path := strings.Join(bound, "/")
	var patterns []string
	prefix := "/"
	for _, c := range []byte(path[:min(len(path), maxRulesPerBound)]) {
		fitsInRange := c > ' ' && c <= '~' && c != '/'
		if fitsInRange {
			patterns = append(patterns, prefix+otherByte(c)+"*")
		}
		if strings.IndexByte(`*?[\`, c) >= 0 {
			prefix += `\`
		}
		prefix += string([]byte{c})
	}
	return patterns
}
