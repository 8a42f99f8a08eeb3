package wire

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSONTo writes the form that keeps every byte.
func (b Bytes) MarshalJSONTo(enc *jsontext.Encoder) error { return enc.WriteValue(b.appendJSON(nil)) }

// Unit returns the table or index that a record is about, or nothing for a file, an object or a malformed record.
func (r Record) Unit() []byte {
	var label string
	switch r.Kind {
	case KindRow, KindTable:
		label = `,"table":"`
	case KindDoc, KindIndex:
		label = `,"index":"`
	default:
		return nil
	}
	// Our own finders write the name right after the head, which saves decoding each of a million rows.
	head := len(`{"kind":"","op":""`) + len(r.Kind) + len(r.Op)
	if rest := r.Raw[min(head, len(r.Raw)):]; hasPrefix(rest, label) {
		name, _, closed := bytes.Cut(rest[len(label):], []byte(`"`))
		if closed && bytes.IndexByte(name, '\\') < 0 {
			return name
		}
	}
	var names struct {
		Table string `json:"table"`
		Index string `json:"index"`
	}
	_ = json.Unmarshal(r.Raw, &names, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // applying it tells what is wrong
	if r.Kind == KindRow || r.Kind == KindTable {
		return []byte(names.Table)
	}
	return []byte(names.Index)
}
