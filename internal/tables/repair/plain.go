package repair

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/wire"
)

// A rowReader decodes row records. The general decoder would take half of our
// time in filling a table, so those that are spelled as a finder spells them
// are cut up here, and only the others go to it.
type rowReader struct {
	rest     string
	key, row wire.Fields
}

// read returns a row whose lists of fields are valid until the next call.
func (r *rowReader) read(rec wire.Record) (wire.Row, error) {
	if row, ok := r.plain(rec); ok {
		return row, nil
	}
	return rec.Row()
}

func (r *rowReader) plain(rec wire.Record) (wire.Row, bool) {
	r.rest, r.key, r.row = string(rec.Raw), r.key[:0], r.row[:0]
	if !r.skip(`{"kind":"row","op":"`) || !r.skip(string(rec.Op)) || !r.skip(`","table":`) || !utf8.ValidString(r.rest) {
		return wire.Row{}, false
	}
	table, ok := r.text()
	ok = ok && r.skip(`,"key":{`) && r.fields(&r.key) && (!r.skip(`,"row":{`) || r.fields(&r.row)) && r.rest == "}"
	return wire.Row{Op: rec.Op, Table: table, Key: r.key, Row: r.row}, ok
}

func (r *rowReader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// fields lets a repeated name pass, which newShape refuses.
func (r *rowReader) fields(into *wire.Fields) bool {
	for {
		name, ok := r.text()
		if !ok || !r.skip(":") {
			return false
		}
		value, ok := r.value()
		*into = append(*into, wire.Field{Name: name, Value: value})
		if !ok || !r.skip(",") {
			return ok && r.skip("}")
		}
	}
}

func (r *rowReader) value() (wire.Value, bool) {
	if strings.HasPrefix(r.rest, `"`) {
		text, ok := r.text()
		return wire.Value{Form: wire.String, Text: text}, ok
	} else if r.skip("null") {
		return wire.Value{}, true
	}
	end := max(strings.IndexAny(r.rest, ",}"), 0)
	number := r.rest[:end]
	r.rest = r.rest[end:]
	whole, fraction, pointed := strings.Cut(number, ".")
	return wire.Value{Form: wire.Number, Text: number}, (isPlainInteger(whole) || whole == "-0") && (!pointed || isDigits(fraction))
}

func (r *rowReader) text() (string, bool) {
	rest, escaped := r.rest, false
	if !strings.HasPrefix(rest, `"`) {
		return "", false
	}
	for i := 1 + wire.PlainPrefix(rest[1:]); i < len(rest) && rest[i] >= ' '; i++ {
		switch rest[i] {
		case '\\':
			i, escaped = i+1, true
		case '"':
			if r.rest = rest[i+1:]; !escaped {
				return rest[1:i], true
			}
			text, err := jsontext.AppendUnquote(nil, rest[:i+1])
			return string(text), err == nil
		}
	}
	return "", false
}
