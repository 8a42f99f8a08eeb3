package bulk

import (
	"context"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/lenient"
)

// A Printer writes the requests that a Client would send. Every item succeeds.
type Printer struct {
	Out      io.Writer
	Dialect  indices.Dialect
	MaxBytes int64
}

// Send implements Sender.
func (p Printer) Send(_ context.Context, items []Item) error {
	for len(items) > 0 {
		count, _ := fit(items, p.MaxBytes)
		if err := p.printRequest(items[:count]); err != nil {
			return applier.Permanent(err)
		}
		items = items[count:]
	}
	return nil
}

func (p Printer) printRequest(items []Item) error {
	text := []byte("POST /_bulk")
	if name := pipeline(p.Dialect); name != "" {
		text = append(text, "?pipeline="+name...)
	}
	text = append(text, '\n')
	for _, item := range items {
		if item.Action != Delete {
			// A comment may hold control characters, and has no way to escape them.
			withoutComments, err := lenient.Compact(item.Source)
			if err != nil {
				return err
			}
			item.Source = withoutComments
		}
		text = item.appendTo(text, p.Dialect)
	}
	_, err := p.Out.Write(EscapeControls(text))
	return err
}

// EscapeControls makes a request safe to print. It spells, as JSON's escapes, the
// characters that JSON allows in a string and a terminal would obey. A byte that
// isn't UTF-8 may be one too, and becomes U+FFFD.
func EscapeControls(request []byte) []byte {
	escaped := make([]byte, 0, len(request))
	for _, r := range string(request) {
		isControl := r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		if isControl || r == utf8.RuneError {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
