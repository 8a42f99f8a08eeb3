package wire

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Form is how a value is written.
type Form byte

// The forms. A String that isn't UTF-8 is written in base64. For Encoded, see EncodedValue.
const (
	Null Form = iota
	Number
	String
	Encoded
)

// A Value is the content of a column. A number keeps the digits it was written with.
type Value struct {
	Form Form
	Text string
}

// A Field is a column's name and value.
type Field struct {
	Name string
	Value
}

// Fields is an object of columns, in their order.
type Fields []Field

// A Row is a difference between two tables.
type Row struct {
	Op     Op     `json:"op"`
	Table  string `json:"table"`
	Key    Fields `json:"key"`
	OldKey Fields `json:"old_key"`
	Row    Fields `json:"row"`
	// Why names the columns in which an update's row differs. Old has the target's values of those that are short.
	Why []string `json:"why"`
	Old Fields   `json:"old"`
	// NotCompared names the columns of Row that are only copied, and so may be changed by a trigger.
	// An empty list is written too, unless it is nil: see SaysWhatWasCompared.
	NotCompared []string `json:"not_compared"`
	// Copies, in place of a key, is how many of the exact Row the target is to hold.
	Copies *int64 `json:"copies"`
	// Surplus, on a delete with Copies, is how many more the finder saw there.
	Surplus int64 `json:"surplus"`
	// Alike, on a create with Copies and NotCompared, is how many rows the target is to hold that agree with Row in the other columns.
	Alike int64 `json:"alike"`
	// Seen stands for the row of a replica as the finder saw it, so that apply can tell if it has changed since.
	Seen string `json:"seen"`
	// Part, as "3of8", says that other rows of the job are in other streams.
	Part string `json:"part"`
}

// Row decodes a row record.
func (r Record) Row() (Row, error) { return decodeKind[Row](r, KindRow) }

// Overwrites reports whether r sets all that an earlier record for the same item
// sets. That is so for any but a row that lacks some of the earlier one's columns.
func (r Record) Overwrites(earlier Record) bool {
	if r.Kind != KindRow || r.Op == Delete || earlier.Op == Delete {
		return true
	}
	later, laterErr := r.Row()
	first, firstErr := earlier.Row()
	for _, f := range first.Row {
		named := func(g Field) bool { return strings.EqualFold(g.Name, f.Name) }
		if !slices.ContainsFunc(later.Row, named) && !slices.ContainsFunc(later.Key, named) {
			return false
		}
	}
	return laterErr == nil && firstErr == nil
}

// SaysWhatWasCompared reports whether every column outside NotCompared is known to have been compared.
// A record with none of these fields is from a finder that didn't list such columns, or was written by hand.
func (r Row) SaysWhatWasCompared() bool {
	return r.NotCompared != nil || len(r.Why) > 0 || r.Copies != nil
}

// Head implements Difference.
func (r Row) Head() Head { return Head{KindRow, r.Op} }

// AppendJSON implements Difference.
func (r Row) AppendJSON(dst []byte) []byte {
	dst = appendString(append(r.Head().appendJSON(dst), `,"table":`...), r.Table)
	dst = r.Key.appendJSON(dst, `,"key":`)
	dst = r.OldKey.appendJSON(dst, `,"old_key":`)
	dst = r.appendCopies(r.Row.appendJSON(dst, `,"row":`))
	dst = appendNames(dst, `,"why":`, r.Why)
	dst = r.Old.appendJSON(dst, `,"old":`)
	dst = appendNames(dst, `,"not_compared":`, r.NotCompared)
	if r.NotCompared != nil && len(r.NotCompared) == 0 {
		dst = append(dst, `,"not_compared":[]`...)
	}
	dst = appendIfSet(dst, `,"seen":`, r.Seen)
	return append(appendIfSet(dst, `,"part":`, r.Part), '}')
}

func appendNames(dst []byte, label string, names []string) []byte {
	if len(names) == 0 {
		return dst
	}
	dst = append(dst, label...)
	separator := byte('[')
	for _, name := range names {
		dst = appendString(append(dst, separator), name)
		separator = ','
	}
	return append(dst, ']')
}

// Describe implements Difference.
func (r Row) Describe() string {
	if r.Copies != nil {
		return r.describeCopies()
	}
	text := r.Table + " " + r.Key.String()
	if r.OldKey != nil {
		text += "  (the target has " + r.OldKey.String() + ")"
	}
	if changes := r.describeChanges(); changes != "" {
		text += "  " + changes
	}
	return text
}

func (fields Fields) String() string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = f.Name + "=" + [...]string{Null: "NULL", Number: f.Text, String: strconv.Quote(f.Text), Encoded: strconv.Quote(f.Text)}[f.Form]
	}
	return strings.Join(parts, ", ")
}

func (fields Fields) appendJSON(dst []byte, label string) []byte {
	if len(fields) == 0 {
		return dst
	}
	dst = append(dst, label...)
	separator := byte('{')
	for _, f := range fields {
		dst = append(appendString(append(dst, separator), f.Name), ':')
		separator = ','
		dst = f.appendJSON(dst)
	}
	return append(dst, '}')
}

func (v Value) appendJSON(dst []byte) []byte {
	switch v.Form {
	case Number:
		return append(dst, v.Text...)
	case String:
		return Bytes(v.Text).appendJSON(dst)
	case Encoded:
		return v.appendEncoded(dst)
	default:
		return append(dst, "null"...)
	}
}

// UnmarshalJSONFrom reads an object of columns.
func (fields *Fields) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != '{' {
		return errors.New("want an object of columns")
	}
	var room [16]Field
	read := room[:0]
	for {
		if token, err = dec.ReadToken(); err != nil || token.Kind() == '}' {
			*fields = append(Fields(nil), read...)
			return err
		}
		name := token.String()
		value, err := readValue(dec)
		if err != nil {
			return err
		}
		read = append(read, Field{name, value})
	}
}

func readValue(dec *jsontext.Decoder) (Value, error) {
	if dec.PeekKind() == '{' {
		return readBase64Value(dec)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return Value{}, err
	}
	switch token.Kind() {
	case '"':
		return Value{String, token.String()}, nil
	case '0':
		return Value{Number, token.String()}, nil
	case 't':
		return Value{Number, "1"}, nil
	case 'f':
		return Value{Number, "0"}, nil
	case 'n':
		return Value{}, nil
	}
	return Value{}, errors.New("an array is no value of a column; write JSON as a string")
}

// A Table is a table that the target lacks.
type Table struct {
	Table      string `json:"table"`
	Definition Bytes  `json:"definition"`
}

// Table decodes a table record.
func (r Record) Table() (Table, error) { return decodeKind[Table](r, KindTable) }

// Head implements Difference.
func (Table) Head() Head { return Head{KindTable, Create} }

// AppendJSON implements Difference.
func (t Table) AppendJSON(dst []byte) []byte {
	dst = appendString(append(t.Head().appendJSON(dst), `,"table":`...), t.Table)
	return append(t.Definition.appendJSON(append(dst, `,"definition":`...)), '}')
}

// Describe implements Difference.
func (t Table) Describe() string { return "table " + t.Table }
