// Package wire reads and writes the records that pass between stages.
// docs/records.md is its specification.
package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Kind says what a record is about.
type Kind string

// The kinds of record.
const (
	KindFile   Kind = "file"
	KindRow    Kind = "row"
	KindTable  Kind = "table"
	KindDoc    Kind = "doc"
	KindIndex  Kind = "index"
	KindObject Kind = "object"
	KindError  Kind = "error"
	KindRound  Kind = "round"
)

// Defines reports whether records of this kind make something that later records need.
func (k Kind) Defines() bool { return k == KindTable || k == KindIndex || k == KindObject }

// differs reports whether records of this kind are differences.
func (k Kind) differs() bool { return k == KindFile || k == KindRow || k == KindDoc || k.Defines() }

// An Op says how the target differs from the source.
type Op string

// Create and Update both mean "make it so"; they differ only in what the finder saw.
const (
	Create Op = "create"
	Update Op = "update"
	Delete Op = "delete"
)

// Ops lists every Op.
var Ops = [...]Op{Create, Update, Delete}

// Check refuses anything but the three ops.
func (o Op) Check() error {
	switch o {
	case Create, Update, Delete:
		return nil
	case "":
		return errors.New(`the record has no "op"`)
	}
	return fmt.Errorf("unknown op %q; want create, update or delete", string(o))
}

// A Head holds the fields that all records share.
type Head struct {
	Kind Kind `json:"kind"`
	Op   Op   `json:"op"`
}

// A Difference is a record as a finder makes it.
type Difference interface {
	Head() Head
	// AppendJSON appends the record, without a line end.
	AppendJSON(dst []byte) []byte
	// Describe says what differs, for people. The caller escapes it.
	Describe() string
}

// A Record is one line of input, of which only the head has been read.
type Record struct {
	Head
	Raw  []byte
	Line int64
}

// knownHead recognises the openings that our own finders write. Every stage calls it several times for each line.
func knownHead(raw []byte) (head Head, ok bool) {
	var rest []byte
	switch {
	case hasPrefix(raw, `{"kind":"row",`):
		head.Kind, rest = KindRow, raw[len(`{"kind":"row",`):]
	case hasPrefix(raw, `{"kind":"doc",`):
		head.Kind, rest = KindDoc, raw[len(`{"kind":"doc",`):]
	case hasPrefix(raw, `{"kind":"file",`):
		head.Kind, rest = KindFile, raw[len(`{"kind":"file",`):]
	}
	switch {
	case hasPrefix(rest, `"op":"create"`):
		head.Op = Create
	case hasPrefix(rest, `"op":"update"`):
		head.Op = Update
	case hasPrefix(rest, `"op":"delete"`):
		head.Op = Delete
	default:
		return Head{}, false
	}
	return head, true
}

// hasPrefix compiles to a few comparisons of words when the prefix is a constant.
func hasPrefix(raw []byte, prefix string) bool {
	return len(raw) >= len(prefix) && string(raw[:len(prefix)]) == prefix
}

func (h Head) appendJSON(dst []byte) []byte {
	dst = append(append(dst, `{"kind":"`...), h.Kind...)
	dst = append(append(dst, `","op":"`...), h.Op...)
	return append(dst, '"')
}

// Parse reads the head of a line. Damage further on may show only when the rest is decoded,
// which also refuses a second "kind" or "op".
func Parse(raw []byte, line int64) (Record, error) {
	rec := Record{Raw: raw, Line: line}
	if head, ok := knownHead(raw); ok {
		rec.Head = head
		return rec, nil
	}
	if !bytes.HasPrefix(bytes.TrimSpace(raw), []byte("{")) {
		return rec, fmt.Errorf("not a record: want a JSON object, got %s", excerpt(raw))
	}
	head, err := decode[Head](raw)
	rec.Head = head
	if err == nil && head.Kind == "" {
		err = noKindError(raw)
	}
	return rec, err
}

func noKindError(raw []byte) error {
	if format := FormatOf(raw); format == FormatElasticdump || format == FormatBulk {
		return fmt.Errorf(`the record has no "kind": this is a line of %s; turn the file into records with esdump FILE | apply es TARGET`, format)
	}
	return errors.New(`the record has no "kind"`)
}

// decode reads the fields of T from a record and ignores the others.
func decode[T any](raw []byte) (T, error) {
	var v T
	err := json.Unmarshal(raw, &v)
	return v, plainly(err)
}

// plainly rewords a decoder's error without Go's types.
func plainly(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("malformed record at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("malformed record: field %s: %w", meaning.JSONPointer, cmp.Or(meaning.Err, errors.New("wrong type of value")))
	}
	return err
}

// decodeKind is decode for a record that must be of one kind.
func decodeKind[T any](r Record, want Kind) (T, error) {
	if r.Kind != want {
		var none T
		return none, fmt.Errorf("want a %s record, got kind %q", want, string(r.Kind))
	}
	return decode[T](r.Raw)
}

func excerpt(raw []byte) string {
	const most = 40
	if len(raw) > most {
		return fmt.Sprintf("%q...", raw[:most])
	}
	return fmt.Sprintf("%q", raw)
}

func isObject(raw []byte) bool {
	v := jsontext.Value(raw)
	return v.Kind() == '{' && v.IsValid()
}

// Weight is what a line counts for in a limit on bytes: its file's size for a
// file record, and else its own length.
func Weight(raw []byte) int64 {
	rec, err := decode[struct {
		Kind Kind  `json:"kind"`
		Size int64 `json:"size"`
	}](raw)
	if err != nil || rec.Kind != KindFile {
		return int64(len(raw))
	}
	return max(rec.Size, 0)
}

// Check reports damage anywhere in a record that won't be decoded.
func (r Record) Check() error {
	_, err := decode[Head](r.Raw)
	return err
}
