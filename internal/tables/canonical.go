package tables

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/decimal"
	"syncpipe/internal/wire"
)

// Canonical gives equal values of two columns one spelling.
func (p Pair) Canonical(value []byte) []byte {
	switch {
	case p.Own.Class == JSON || p.Other.Class == JSON:
		return canonicalJSON(value)
	case p.Both((*Column).IsSet):
		members := slices.SortedFunc(bytes.SplitSeq(value, []byte(",")), bytes.Compare)
		return bytes.Join(members, []byte(","))
	case p.Both((*Column).Numeric):
		return decimal.AppendCanonical(nil, value)
	case p.Own.Class == Time && p.Other.Class == Time:
		return []byte(p.Own.Canonical(string(value)))
	}
	return value
}

// AppendCanonical packs a value in its Canonical spelling. NULL differs from every text.
func (p Pair) AppendCanonical(dst []byte, v wire.Value) []byte {
	if v.Form == wire.Null || v.Form == wire.Encoded {
		return AppendPacked(append(dst, byte(v.Form)), v.Text)
	}
	return AppendPacked(append(dst, byte(wire.String)), p.Canonical([]byte(v.Text)))
}

// canonicalJSON takes any text, since the other side's column may be a plain one.
func canonicalJSON(text []byte) []byte {
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return append([]byte{0}, text...) // no document starts with that byte
	}
	// MariaDB keeps a repeated name; MySQL takes its last value.
	return canonjson.NewEncoder(canonjson.Options{LastDuplicateWins: true}).Encode(text)
}
