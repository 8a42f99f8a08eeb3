package wire

import (
	"fmt"
	"strconv"
)

// Removals is how many items a delete record stands for. Only one for a row without a key may have several.
func (r Record) Removals() int64 {
	if r.Kind != KindRow {
		return 1
	}
	// Damage is for the target to report.
	counted, _ := decode[struct {
		Surplus int64 `json:"surplus"`
	}](r.Raw)
	return max(counted.Surplus, 1)
}

func (r Row) appendCopies(dst []byte) []byte {
	if r.Copies != nil {
		dst = strconv.AppendInt(append(dst, `,"copies":`...), *r.Copies, 10)
	}
	if r.Surplus > 0 {
		dst = strconv.AppendInt(append(dst, `,"surplus":`...), r.Surplus, 10)
	}
	if r.Alike > 0 {
		dst = strconv.AppendInt(append(dst, `,"alike":`...), r.Alike, 10)
	}
	return dst
}

func (r Row) describeCopies() string {
	return fmt.Sprintf("%s %s  (the target is to hold %d)", r.Table, r.Row, *r.Copies)
}
