package indices

import (
	"regexp"
	"strings"
)

// Matches reports whether a name fits a pattern in which * stands for any text, as a server reads it.
func Matches(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	name, fits := strings.CutPrefix(name, head)
	if !fits || !wild {
		return fits && name == ""
	}
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		if _, name, fits = strings.Cut(name, piece); !fits {
			return false
		}
	}
	return strings.HasSuffix(name, pieces[len(pieces)-1])
}

var backingName = regexp.MustCompile(`^\.ds-(.+?)(?:-\d{4}\.\d\d\.\d\d)?-\d{6}$`)

// StreamOf returns the data stream that an index of this name backs, or "".
func StreamOf(index string) string {
	if match := backingName.FindStringSubmatch(index); match != nil {
		return match[1]
	}
	return ""
}
