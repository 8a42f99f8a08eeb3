package fit

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// IsStored reports whether what a column holds is a value that Value has let through, in the server's spelling.
func IsStored(c *tables.Column, sent, stored wire.Value) bool {
	switch {
	case sent.Form == wire.Null || stored.Form == wire.Null:
		return sent.Form == stored.Form
	case sent.Text == stored.Text:
		return true
	case c.Class == tables.JSON || c.IsSet():
		same := tables.Pair{Own: c, Other: c}
		return bytes.Equal(same.Canonical([]byte(sent.Text)), same.Canonical([]byte(stored.Text)))
	case c.Class == tables.Float:
		return floatText(c, sent.Text) == floatText(c, stored.Text)
	case c.Class == tables.Text && !utf8.ValidString(sent.Text):
		return true // such bytes go in as they are and come back converted, so nothing can be said
	}
	return Spelling(c, sent) == Spelling(c, stored)
}

// floatText has as many digits as the column keeps, and takes -0 for 0.
func floatText(c *tables.Column, text string) string {
	f, _ := strconv.ParseFloat(text, 64)
	if f == 0 {
		return "0"
	}
	return strconv.FormatFloat(f, 'f', c.Scale, 64)
}
