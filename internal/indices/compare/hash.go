package compare

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"syncpipe/internal/decimal"
	"syncpipe/internal/indices"
)

// A sum is a 128-bit hash. The zero sum stands for none.
type sum = xxh3.Uint128

// A hasher hashes documents by their meaning: the order of names, white space,
// escapes and the spelling of numbers make no difference.
type hasher struct {
	ignored []string
	in      bytes.Buffer
	dec     jsontext.Decoder
	path    []byte // of the value at hand, with a dot after each name
	scratch []byte
	// fields, if not nil, gets the sum of each field that is not an object.
	fields map[string]sum
}

func newHasher(ignored []string) *hasher {
	h := &hasher{}
	for _, path := range ignored {
		h.ignored = append(h.ignored, strings.TrimSpace(path)+".")
	}
	return h
}

// hash takes a Hit's Source, which has been read once, and so is valid.
func (h *hasher) hash(source []byte) sum {
	h.in = *bytes.NewBuffer(source)
	h.dec.Reset(&h.in, indices.Lenient...)
	s, _ := h.value()
	return s
}

// value reports false for an object of which nothing is left to compare.
func (h *hasher) value() (sum, bool) {
	switch h.dec.PeekKind() {
	case '{':
		return h.object()
	case '[':
		_, _ = h.dec.ReadToken()
		fields, s := h.fields, sum{Lo: '['}
		for h.fields = nil; h.dec.PeekKind() != ']' && h.dec.PeekKind() != 0; {
			item, _ := h.value()
			s = mix(s, item)
		}
		h.fields = fields
		_, _ = h.dec.ReadToken()
		return s, true
	}
	raw, _ := h.dec.ReadValue()
	switch raw.Kind() {
	case '"':
		text, seed := h.unquote(raw)
		return xxh3.Hash128Seed(text, seed), true
	case '0':
		h.scratch = decimal.AppendCanonical(h.scratch[:0], raw)
		raw = h.scratch
	}
	return xxh3.Hash128(raw), true
}

// unquote leaves a string with a lone surrogate as it is, since all of those
// would turn into the same U+FFFD. The seed keeps the two forms apart.
func (h *hasher) unquote(raw []byte) (text []byte, seed uint64) {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1], 1
	}
	var err error
	if h.scratch, err = jsontext.AppendUnquote(h.scratch[:0], raw); err != nil {
		return raw, 2
	}
	return h.scratch, 1
}

func (h *hasher) object() (sum, bool) {
	_, _ = h.dec.ReadToken()
	total, kept, outer := sum{Lo: '{'}, false, len(h.path)
	for h.dec.PeekKind() == '"' {
		raw, _ := h.dec.ReadValue()
		name, seed := h.unquote(raw)
		nameSum := xxh3.Hash128Seed(name, seed)
		if h.ignored != nil || h.fields != nil {
			h.path = append(append(h.path[:outer], name...), '.')
		}
		if slices.ContainsFunc(h.ignored, func(path string) bool { return len(h.path) >= len(path) && string(h.path[:len(path)]) == path }) {
			_ = h.dec.SkipValue()
			continue
		}
		known := len(h.fields)
		value, counts := h.value()
		if !counts {
			continue
		}
		if h.fields != nil && len(h.fields) == known {
			h.fields[string(h.path[:len(h.path)-1])] = value
		}
		member := mix(nameSum, value)
		total.Hi, total.Lo, kept = total.Hi+member.Hi, total.Lo+member.Lo, true
	}
	_, _ = h.dec.ReadToken()
	h.path = h.path[:outer]
	// An object that is there only for an ignored field is like none at all.
	return total, kept || !slices.ContainsFunc(h.ignored, func(path string) bool { return strings.HasPrefix(path, string(h.path)) })
}

func mix(a, b sum) sum {
	var both [32]byte
	for i, word := range [...]uint64{a.Hi, a.Lo, b.Hi, b.Lo} {
		binary.LittleEndian.PutUint64(both[8*i:], word)
	}
	return xxh3.Hash128(both[:])
}

// differing names the fields in which two documents differ.
func (h *hasher) differing(a, b []byte) []string {
	var fields [2]map[string]sum
	for i, source := range [...][]byte{a, b} {
		h.fields = map[string]sum{}
		h.hash(source)
		fields[i], h.fields = h.fields, nil
	}
	for path, s := range fields[1] {
		if fields[0][path] == s {
			delete(fields[0], path)
		} else {
			fields[0][path] = s
		}
	}
	return slices.Sorted(maps.Keys(fields[0]))
}
