// Package rowreader decodes row records quickly.
//
// The general JSON decoder would take half of the time that apply spends on filling a table. So a record
// that is spelled exactly as a finder spells it is cut up here, and only the others go to that decoder.
package rowreader

import (
	"strings"
	"unicode/utf8"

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
}

// Read decodes a record. The row's lists of fields are valid until the next call.
func (r *Reader) Read(rec wire.Record) (wire.Row, error) {
	if row, ok := r.readQuickly(rec); ok {
		return row, nil
	}
	return rec.Row()
}

// ReadKeys is like Read, but may leave out everything other than the op, the table and the keys.
func (r *Reader) ReadKeys(rec wire.Record) (wire.Row, error) {
	table, ok := r.readThroughKey(rec)
	if ok && !strings.Contains(r.rest, "old_key") {
		return wire.Row{Op: rec.Op, Table: table, Key: r.key}, nil
	}
	return rec.Row()
}

// readQuickly returns false for a record that needs the general decoder.
func (r *Reader) readQuickly(rec wire.Record) (wire.Row, bool) {
	table, ok := r.readThroughKey(rec)
	if !ok || !utf8.Valid(rec.Raw) {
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
	r.rest, r.key, r.row = string(rec.Raw), r.key[:0], r.row[:0]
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
		value, ok := r.value()
		*into = append(*into, wire.Field{Name: name, Value: value})
		if !ok || !r.skip(",") {
			return ok && r.skip("}")
		}
	}
}

// value reads a string, null, or a number without an exponent.
func (r *Reader) value() (wire.Value, bool) {
	if strings.HasPrefix(r.rest, `"`) {
		text, ok := r.text()
		return wire.Value{Form: wire.String, Text: text}, ok
	} else if r.skip("null") {
		return wire.Value{}, true
	}
	end := max(strings.IndexAny(r.rest, ",}"), 0)
	number := r.rest[:end]
	r.rest = r.rest[end:]
	whole, fraction, hasPoint := strings.Cut(number, ".")
	wholeIsValid := tables.SpellsInteger(whole) || whole == "-0"
	fractionIsValid := !hasPoint || tables.IsDigits(fraction)
	return wire.Value{Form: wire.Number, Text: number}, wholeIsValid && fractionIsValid
}

// text reads a JSON string.
func (r *Reader) text() (string, bool) {
	rest, escaped := r.rest, false
	if !strings.HasPrefix(rest, `"`) {
		return "", false
	}
	for i := 1 + wire.PlainPrefix(rest[1:]); i < len(rest) && rest[i] >= ' '; i++ {
		switch rest[i] {
		case '\\':
			i, escaped = i+1, true
		case '"':
			r.rest = rest[i+1:]
			if !escaped {
				return rest[1:i], true
			}
			text, err := jsontext.AppendUnquote(nil, rest[:i+1])
			return string(text), err == nil
		}
	}
	return "", false
}
