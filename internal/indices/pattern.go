package indices

import (
	"regexp"
	"strings"
)

// Matches reports whether a name fits a pattern in which * stands for any text, as a server reads it.
func Matches(pattern, name string) bool {
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return name == pattern
	}
	first, middle, last := pieces[0], pieces[1:len(pieces)-1], pieces[len(pieces)-1]
	rest, found := strings.CutPrefix(name, first)
	if !found {
		return false
	}
	for _, piece := range middle {
		_, rest, found = strings.Cut(rest, piece)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, last)
}

// backingName matches .ds-STREAM-2024.01.02-000001. Some servers leave the date out,
// and a life-cycle policy may put a word such as "partial-" in front.
var backingName = regexp.MustCompile(`^(?:(?:partial|restored|shrink|downsample)-[^.]*)?\.ds-(.+?)(?:-\d{4}\.\d\d\.\d\d)?-\d{6}$`)

// StreamOf returns the data stream that an index of this name backs, or "". It goes by the
// name alone, so it is only for saved records: of a live index, the server tells.
func StreamOf(index string) string {
	if !strings.Contains(index, ".ds-") {
		return "" // much faster than the expression, and apply asks for each record
	}
	if match := backingName.FindStringSubmatch(index); match != nil {
		return match[1]
	}
	return ""
}
