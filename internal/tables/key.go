package tables

import (
	"encoding/binary"

	"syncpipe/internal/wire"
)

// A Key is the canonical texts of some columns, packed so that two keys are
// equal only if they are spelled alike, whatever a collation says.
type Key string

// AppendPacked appends one text to a packed list.
func AppendPacked[T ~string | ~[]byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// CutPacked splits the first text off a packed list.
func CutPacked(packed string) (text, rest string) {
	length, n := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen32)]))
	return packed[n : n+int(length)], packed[n+int(length):]
}

// AppendKey appends the key that the first cells of a result make.
func AppendKey(dst []byte, columns []*Column, cells [][]byte) []byte {
	for i, c := range columns {
		if c.Class == Float || c.Class == Decimal || c.Class == Time {
			dst = AppendPacked(dst, c.Canonical(string(cells[i])))
		} else {
			dst = AppendPacked(dst, cells[i])
		}
	}
	return dst
}

// KeyOf returns the key that the first cells of a result make.
func KeyOf(columns []*Column, cells [][]byte) Key { return Key(AppendKey(nil, columns, cells)) }

// Fields spells a key for a record.
func (k Key) Fields(columns []*Column) wire.Fields {
	fields, rest := make(wire.Fields, len(columns)), string(k)
	for i, c := range columns {
		var text string
		text, rest = CutPacked(rest)
		fields[i] = wire.Field{Name: c.Name, Value: c.Value(text)}
	}
	return fields
}

// KeysPerQuery stays below the 1,000 at which MariaDB turns a list into a join.
const KeysPerQuery = 500
