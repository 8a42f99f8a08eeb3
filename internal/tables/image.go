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
	for i, column := range t.Watched {
		if at := slices.Index(columns, column); at >= 0 {
			after[i] = values[at]
		}
	}
	return after
}

// ValueIn packs some watched columns of a row. The result is empty if one is
// NULL, for then neither a unique index nor a foreign key applies.
func (t *LinkedTable) ValueIn(row Image, columns []*Column) Key {
	if row == nil {
		return ""
	}
	var packed []byte
	for _, column := range columns {
		v := row[slices.Index(t.Watched, column)]
		if v.Form == wire.Null {
			return ""
		}
		packed = AppendPacked(packed, column.Canonical(v.Text))
	}
	return Key(packed)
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
