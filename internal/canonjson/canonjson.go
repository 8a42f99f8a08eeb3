// Package canonjson gives all JSON documents of the same meaning one spelling.
//
// That spelling has no white space, has the members of each object sorted, and
// has one form for each string and each number. Unlike RFC 8785, it keeps every
// digit of a number: two integers past 2^53 stay different.
package canonjson

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/decimal"
)

// Options say which documents count as equal.
type Options struct {
	// Ignore lists fields to leave out, as dotted paths such as "event.ingested".
	Ignore []string
	// LastDuplicateWins keeps only the last member of those that share a name, as MySQL does.
	LastDuplicateWins bool
	// KeepSpelling leaves strings and numbers as they are written, so that 1.0 differs from 1.
	KeepSpelling bool
}

// An Encoder spells one document at a time, and reuses its memory for the next.
type Encoder struct {
	options Options
	ignored [][]byte // each path with a dot at its end

	input   bytes.Buffer
	decoder jsontext.Decoder
	out     []byte
	path    []byte   // of the value being read, with a dot after each name
	members []member // of all the objects that are open, the innermost last
	scratch []byte
}

// A member is where one `"name":value` stands in the output.
type member struct{ start, nameEnd, end int }

// NewEncoder returns an Encoder, which is for one goroutine.
func NewEncoder(options Options) *Encoder {
	e := &Encoder{options: options}
	for _, path := range options.Ignore {
		e.ignored = append(e.ignored, []byte(strings.TrimSpace(path)+"."))
	}
	return e
}

var tolerant = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// Encode returns the canonical spelling, which is valid until the next call.
// The caller must have checked the document's syntax, so the decoder's errors
// are not looked at. Repeated names and bytes that aren't UTF-8 are allowed.
func (e *Encoder) Encode(document []byte) []byte {
	e.input = *bytes.NewBuffer(document) // which jsontext reads without a copy
	e.decoder.Reset(&e.input, tolerant...)
	e.out = e.out[:0]
	e.writeValue()
	return e.out
}

// Equal reports whether two documents have the same canonical spelling.
func (e *Encoder) Equal(a, b []byte) bool {
	first := bytes.Clone(e.Encode(a))
	return bytes.Equal(first, e.Encode(b))
}

func (e *Encoder) writeValue() {
	switch e.decoder.PeekKind() {
	case '{':
		e.writeObject()
	case '[':
		e.writeArray()
	default:
		raw, _ := e.decoder.ReadValue()
		e.writeScalar(raw)
	}
}

func (e *Encoder) writeScalar(raw jsontext.Value) {
	switch {
	case e.options.KeepSpelling:
		e.out = append(e.out, raw...)
	case raw.Kind() == '0':
		e.out = decimal.AppendCanonical(e.out, raw)
	case raw.Kind() == '"' && bytes.IndexByte(raw, '\\') >= 0:
		e.writeEscapedString(raw)
	default:
		e.out = append(e.out, raw...)
	}
}

func (e *Encoder) writeEscapedString(raw []byte) {
	var err error
	e.scratch, err = jsontext.AppendUnquote(e.scratch[:0], raw)
	if err != nil {
		// Every lone surrogate would turn into the same U+FFFD, so such a string stays as it is.
		e.out = append(e.out, raw...)
		return
	}
	e.out, _ = jsontext.AppendQuote(e.out, e.scratch) // it has just proved to be UTF-8
}

func (e *Encoder) writeArray() {
	_, _ = e.decoder.ReadToken()
	e.out = append(e.out, '[')
	for e.decoder.PeekKind() != ']' && e.decoder.PeekKind() != 0 {
		e.writeValue()
		e.out = append(e.out, ',')
	}
	_, _ = e.decoder.ReadToken()
	e.closeWith(']')
}

// closeWith ends an array or an object. The bracket replaces the comma after the last item.
func (e *Encoder) closeWith(bracket byte) {
	e.out = append(bytes.TrimSuffix(e.out, []byte(",")), bracket)
}

func (e *Encoder) writeObject() {
	_, _ = e.decoder.ReadToken()
	e.out = append(e.out, '{')
	firstMember, pathLength := len(e.members), len(e.path)
	for e.decoder.PeekKind() == '"' {
		e.writeMember()
		e.path = e.path[:pathLength]
	}
	_, _ = e.decoder.ReadToken()
	e.sortMembers(e.members[firstMember:])
	e.members = e.members[:firstMember]
	e.closeWith('}')
}

// writeMember writes the next member with a comma after it, unless it is ignored.
func (e *Encoder) writeMember() {
	name, _ := e.decoder.ReadValue()
	if len(e.ignored) > 0 {
		e.path = appendPathStep(e.path, name)
		if e.atIgnoredField() {
			_ = e.decoder.SkipValue()
			return
		}
	}
	m := member{start: len(e.out)}
	e.writeScalar(name)
	e.out = append(e.out, ':')
	m.nameEnd = len(e.out)
	e.writeValue()
	m.end = len(e.out)

	// With seen.at ignored, {"seen":{"at":1}} must equal {}, and not only {"seen":{}}.
	if string(e.out[m.nameEnd:]) == "{}" && e.aboveIgnoredField() {
		e.out = e.out[:m.start]
		return
	}
	e.members = append(e.members, m)
	e.out = append(e.out, ',')
}

func appendPathStep(path, quotedName []byte) []byte {
	path, _ = jsontext.AppendUnquote(path, quotedName) // what isn't UTF-8 becomes U+FFFD
	return append(path, '.')
}

func (e *Encoder) atIgnoredField() bool {
	return slices.ContainsFunc(e.ignored, func(ignored []byte) bool { return bytes.HasPrefix(e.path, ignored) })
}

func (e *Encoder) aboveIgnoredField() bool {
	return slices.ContainsFunc(e.ignored, func(ignored []byte) bool { return bytes.HasPrefix(ignored, e.path) })
}

// sortMembers rewrites the end of the output, where these members stand, in order.
func (e *Encoder) sortMembers(members []member) {
	if len(members) < 2 {
		return
	}
	name := func(m member) []byte { return e.out[m.start:m.nameEnd] }
	text := func(m member) []byte { return e.out[m.start:m.end] }
	start := members[0].start
	if e.options.LastDuplicateWins {
		slices.Reverse(members) // CompactFunc keeps the first of each run
		slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(name(a), name(b)) })
		members = slices.CompactFunc(members, func(a, b member) bool { return bytes.Equal(name(a), name(b)) })
	} else {
		slices.SortFunc(members, func(a, b member) int { return bytes.Compare(text(a), text(b)) })
	}
	e.scratch = e.scratch[:0]
	for _, m := range members {
		e.scratch = append(append(e.scratch, text(m)...), ',')
	}
	e.out = append(e.out[:start], e.scratch...)
}
