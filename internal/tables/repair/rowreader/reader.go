// Package rowreader decodes row records quickly.
//
// The general JSON decoder would take half of the time that apply spends on filling a table. So a record
// that is spelled exactly as a finder spells it is cut up here, and only the others go to that decoder.
package rowreader

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Reader decodes one record at a time. Its zero value is ready to use.
type Reader struct {
	// rest is the part of the record that is still to be read.
	rest string
	// These lists are reused from record to record.
	key, row, old    wire.Fields
	why, notCompared []string
	template         template
	// alike says that the last record has matched the template.
	alike bool
}

// Read decodes a record. The row and its lists are valid until the next call. Its strings
// share the record's bytes, so one that is kept for long should be cloned.
func (r *Reader) Read(rec wire.Record) (*wire.Row, error) {
	r.alike = r.readAlike(rec)
	if r.alike {
		return &r.template.row, nil
	}
	var err error
	r.template.row, r.template.ready = r.readQuickly(rec)
	if !r.template.ready {
		r.template.row, err = rec.Row()
	}
	return &r.template.row, err
}

// Alike reports whether the record that Read has just decoded is known to differ from the one before only in its values.
func (r *Reader) Alike() bool { return r.alike }

// ReadKeys is like Read, but may leave out everything other than the op, the table and the keys.
// A Reader serves for only one of the two.
func (r *Reader) ReadKeys(rec wire.Record) (*wire.Row, error) {
	row := &r.template.row
	if !r.readKeyAlike(rec) || !r.skip("}") {
		var table string
		table, r.template.ready = r.readThroughKey(rec)
		*row = wire.Row{Op: rec.Op, Table: table, Key: r.key}
	}
	if r.template.ready && !mayHaveOldKey(r.rest) {
		return row, nil
	}
	var err error
	*row, err = rec.Row()
	r.template.ready = false
	return row, err
}

// mayHaveOldKey looks for "_key" first: a search stops at each match of its first byte, and text has few underscores.
func mayHaveOldKey(text string) bool {
	return strings.Contains(text, "_key") && strings.Contains(text, "old_key")
}

// textOf returns a record's bytes without copying them. Nothing writes to a record once it has been read.
func textOf(rec wire.Record) string { return unsafe.String(unsafe.SliceData(rec.Raw), len(rec.Raw)) }

// readQuickly returns false for a record that needs the general decoder.
func (r *Reader) readQuickly(rec wire.Record) (wire.Row, bool) {
	table, ok := r.readThroughKey(rec)
	if !ok {
		return wire.Row{}, false
	}
	hasRow := r.skip(`,"row":{`)
	if hasRow {
		ok = r.fields(&r.row)
	}
	r.why, r.old, r.notCompared = r.why[:0], r.old[:0], r.notCompared[:0]
	if ok && r.skip(`,"why":[`) {
		ok = r.names(&r.why)
	}
	if ok && r.skip(`,"old":{`) {
		ok = r.fields(&r.old)
	}
	var notCompared []string
	if ok && r.skip(`,"not_compared":[]`) {
		notCompared = []string{}
	} else if ok && r.skip(`,"not_compared":[`) {
		ok = r.names(&r.notCompared)
		notCompared = r.notCompared
	}
	return wire.Row{Op: rec.Op, Table: table, Key: r.key, Row: r.row, Why: r.why, Old: r.old, NotCompared: notCompared}, ok && r.rest == "}"
}

// names reads an array's strings and its closing bracket.
func (r *Reader) names(into *[]string) bool {
	for {
		name, ok := r.text()
		*into = append(*into, name)
		if !ok || !r.skip(",") {
			return ok && r.skip("]")
		}
	}
}

// readThroughKey starts on a record, and reads it up to the end of its key.
func (r *Reader) readThroughKey(rec wire.Record) (table string, ok bool) {
	r.rest, r.key, r.row = textOf(rec), r.key[:0], r.row[:0]
	r.template.start(r.rest)
	startsAsUsual := r.skip(`{"kind":"row","op":"`) && r.skip(string(rec.Op)) && r.skip(`","table":`)
	if !startsAsUsual {
		return "", false
	}
	table, ok = r.text()
	return table, ok && r.skip(`,"key":{`) && r.fields(&r.key)
}

// skip reads past a prefix, if it comes next.
func (r *Reader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// fields reads an object's members and its closing brace. It doesn't check for a repeated name: the caller must.
func (r *Reader) fields(into *wire.Fields) bool {
	for {
		name, ok := r.text()
		if !ok || !r.skip(":") {
			return false
		}
		value, rest, ok := cutValue(r.rest)
		r.template.cut(r.rest, rest)
		r.rest = rest
		*into = append(*into, wire.Field{Name: name, Value: value})
		if !ok || !r.skip(",") {
			return ok && r.skip("}")
		}
	}
}

// text reads a JSON string.
func (r *Reader) text() (text string, ok bool) {
	text, r.rest, ok = cutText(r.rest)
	return text, ok
}

// cutValue splits off a string, null, or a number without an exponent.
func cutValue(s string) (value wire.Value, rest string, ok bool) {
	if strings.HasPrefix(s, `"`) {
		text, rest, ok := cutText(s)
		return wire.Value{Form: wire.String, Text: text}, rest, ok
	} else if rest, isNull := strings.CutPrefix(s, "null"); isNull {
		return wire.Value{}, rest, true
	}
	end := 0
	for end < len(s) && s[end] != ',' && s[end] != '}' {
		end++
	}
	number := s[:end]
	return wire.Value{Form: wire.Number, Text: number}, s[end:], tables.SpellsInteger(number) || isFraction(number)
}

// isFraction reports whether text is a JSON number with a point and without an exponent, or "-0".
func isFraction(text string) bool {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	wholeIsValid := tables.SpellsInteger(whole) || whole == "-0"
	return wholeIsValid && (!hasPoint || tables.IsDigits(fraction))
}

// cutText splits off a JSON string.
func cutText(s string) (text, rest string, ok bool) {
	if !strings.HasPrefix(s, `"`) {
		return "", s, false
	}
	plainEnd, escaped := 1+wire.PlainPrefix(s[1:]), false
	for i := plainEnd; i < len(s) && s[i] >= ' '; i++ {
		switch {
		case s[i] == '\\':
			i, escaped = i+1, true
		case s[i] == '"' && escaped:
			unquoted, err := jsontext.AppendUnquote(nil, s[:i+1])
			return string(unquoted), s[i+1:], err == nil
		case s[i] == '"':
			return s[1:i], s[i+1:], i == plainEnd || utf8.ValidString(s[plainEnd:i])
		}
	}
	return "", s, false
}
