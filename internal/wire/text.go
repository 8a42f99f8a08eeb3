package wire

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escape makes s safe to show on a terminal: control characters, invisible
// ones and bytes that aren't UTF-8 are spelled as in a Go string.
func Escape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(s[:size])
		} else {
			quoted := strconv.Quote(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return out.String()
}

var marks = map[Op]struct{ sign, colour string }{
	Create: {"+ ", "\x1b[32m"},
	Update: {"~ ", "\x1b[33m"},
	Delete: {"- ", "\x1b[31m"},
}

func appendText(dst []byte, d Difference, colour bool) []byte {
	mark := marks[d.Head().Op]
	line := mark.sign + Escape(d.Describe())
	if colour {
		line = mark.colour + line + "\x1b[0m"
	}
	return append(append(dst, line...), '\n')
}
