package repair

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// escapeControls spells, as JSON's escapes, the characters that JSON allows in a string
// and a terminal would obey. A byte that isn't UTF-8 may be one too, and becomes U+FFFD.
func escapeControls(script []byte) []byte {
	escaped := make([]byte, 0, len(script))
	for _, r := range string(script) {
		if r == utf8.RuneError || r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
