package tables

import (
	"slices"

	"syncpipe/internal/wire"
)

// An Image is the values of a row's watched columns, or nil if there is no row.
type Image []wire.Value

// Written returns a row as it is once some columns are set. A default counts as NULL.
func (t *LinkedTable) Written(before Image, columns []*Column, values []wire.Value) Image {
	after := make(Image, len(t.Watched))
	copy(after, before)
	t.Set(after, columns, values)
	return after
}

// Set changes some columns of an image in place.
func (t *LinkedTable) Set(row Image, columns []*Column, values []wire.Value) {
	for i, column := range t.Watched {
		if at := slices.Index(columns, column); at >= 0 {
			row[i] = values[at]
		}
	}
}

// ValueIn packs a row's value for a constraint. The result is empty if a column is
// NULL, for then neither a unique index nor a foreign key applies.
func (t *LinkedTable) ValueIn(row Image, constraint *Constraint) Key {
	if row == nil {
		return ""
	}
	var packed []byte
	for i, column := range constraint.Columns {
		v := row[slices.Index(t.Watched, column)]
		if v.Form == wire.Null {
			return ""
		}
		text := column.Canonical(v.Text)
		if lengths := constraint.Holders.Prefixes; lengths != nil && lengths[i] > 0 {
			text = prefixOf(column, text, lengths[i])
		}
		packed = AppendPacked(packed, text)
	}
	return Key(packed)
}

// prefixOf counts bytes in a binary column, and characters in any other.
func prefixOf(column *Column, text string, length int) string {
	if column.Class == Binary {
		return text[:min(len(text), length)]
	}
	for at := range text {
		if length == 0 {
			return text[:at]
		}
		length--
	}
	return text
}

// Pack spells an image for UnpackImage.
func (row Image) Pack() []byte {
	var packed []byte
	for _, v := range row {
		packed = AppendPacked(append(packed, byte(v.Form)), v.Text)
	}
	return packed
}

// UnpackImage undoes Pack.
func UnpackImage(packed []byte) Image {
	var row Image
	for rest := string(packed); rest != ""; {
		v := wire.Value{Form: wire.Form(rest[0])}
		v.Text, rest = CutPacked(rest[1:])
		row = append(row, v)
	}
	return row
}
