package compare

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/decimal"
	"syncpipe/internal/tables"
)

// digest stands for the values of loose columns, however each server spells them.
func digest(columns []pair, cells []sql.RawBytes) (sum [sha256.Size]byte) {
	if len(columns) == 0 {
		return sum
	}
	var packed []byte
	for i, p := range columns {
		if cells[i] == nil {
			packed = append(packed, 0)
		} else {
			packed = tables.AppendPacked(append(packed, 1), p.canonical(cells[i]))
		}
	}
	return sha256.Sum256(packed)
}

func (p pair) canonical(value []byte) []byte {
	switch {
	case p.own.Class == tables.JSON || p.other.Class == tables.JSON:
		// MariaDB keeps a repeated name; MySQL takes its last value.
		if !jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true)) {
			return append([]byte{0}, value...)
		}
		return canonjson.NewEncoder(canonjson.Options{LastDuplicateWins: true}).Encode(value)
	case p.both(isSet):
		return bytes.Join(slices.SortedFunc(bytes.SplitSeq(value, []byte(",")), bytes.Compare), []byte(","))
	case p.both((*tables.Column).Numeric):
		return decimal.AppendCanonical(nil, value)
	}
	return value
}
