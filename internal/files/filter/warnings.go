package filter

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxWarnings keeps a long file with one habit from filling the screen.
const maxWarnings = 3

var (
	inQuotes        = regexp.MustCompile(`^(".*"|'.*')$`)
	commentAfter    = regexp.MustCompile(`\s# `)
	byteOrderMarks  = [][]byte{[]byte("\xef\xbb\xbf"), []byte("\xff\xfe"), []byte("\xfe\xff")}
	longestMarkSize = len(byteOrderMarks[0])
)

// Warnings names the lines of files whose patterns hardly mean what they seem to. rsync takes
// such a pattern letter for letter, and so do we: it matches nothing, and so protects nothing.
func (r *Rules) Warnings() []string { return r.warnings }

// likelyMistake says what is odd about a pattern in a file, or returns "".
func likelyMistake(pattern string) string {
	trimmed := strings.TrimSpace(pattern)
	switch {
	case trimmed == "":
		return ""
	case trimmed != pattern:
		return "starts or ends with white space, which a name must then have too; write [ ] if that is meant"
	case inQuotes.MatchString(pattern):
		return "is in quotes, which a name must then have too"
	case commentAfter.MatchString(pattern):
		return `includes the "#" and what follows it; a comment needs a line of its own`
	case strings.HasPrefix(pattern, "\ufeff"):
		return "starts with a byte-order mark, as where files were joined"
	case !utf8.ValidString(pattern):
		return "is not UTF-8, and matches only names in the file's own encoding"
	}
	return ""
}

func (p *parser) warnOfMistake(pattern string) {
	if p.file == "" || len(p.rules.warnings) == maxWarnings {
		return
	}
	if mistake := likelyMistake(pattern); mistake != "" {
		p.rules.warnings = append(p.rules.warnings, fmt.Sprintf("%s: line %d: the pattern %s", p.file, p.line, mistake))
	}
}

// WarningsForRsync is Warnings for options whose files rsync will read itself. It also knows no byte-order mark.
func WarningsForRsync(options []Option) (warnings []string) {
	open := func(name string) (io.ReadCloser, error) {
		// What is read here from a pipe would be lost to rsync.
		if info, err := os.Stat(name); err != nil || name == "-" || !info.Mode().IsRegular() {
			return io.NopCloser(strings.NewReader("")), nil //nolint:nilerr // rsync tells of a missing file
		}
		if startsWithMark(name) {
			warnings = append(warnings, name+": rsync reads this file, and takes its byte-order mark for part of the first line; save it as UTF-8 without one")
		}
		return os.Open(name)
	}
	rules, _ := parseWith(options, false, open) // rsync tells of a malformed rule
	return append(warnings, rules.warnings...)
}

func startsWithMark(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, int64(longestMarkSize)))
	for _, mark := range byteOrderMarks {
		if bytes.HasPrefix(head, mark) {
			return true
		}
	}
	return false
}
