package rowdiff

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/decimal"
	"syncpipe/internal/tables"
)

// digestValues stands for the values of the columns that are compared by value, however a server spells them.
// It is the SHA-256 of each, end to end.
func digestValues(columns tables.Pairs, values [][]byte) string {
	var digests []byte
	for i, p := range columns {
		var digest [sha256.Size]byte // which stands for NULL
		if values[i] != nil {
			digest = sha256.Sum256(canonicalValue(p, values[i]))
		}
		digests = append(digests, digest[:]...)
	}
	return string(digests)
}

// canonicalValue gives equal values of two columns one spelling.
func canonicalValue(p tables.Pair, value []byte) []byte {
	switch {
	case p.Own.Class == tables.JSON || p.Other.Class == tables.JSON:
		return canonicalJSON(value)
	case p.Both((*tables.Column).IsSet):
		members := slices.SortedFunc(bytes.SplitSeq(value, []byte(",")), bytes.Compare)
		return bytes.Join(members, []byte(","))
	case p.Both((*tables.Column).Numeric):
		return decimal.AppendCanonical(nil, value)
	}
	return value
}

// canonicalJSON takes any text, since the other side's column may be a plain one.
func canonicalJSON(text []byte) []byte {
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return append([]byte{0}, text...) // no document starts with that byte
	}
	// MariaDB keeps a repeated name; MySQL takes its last value.
	return canonjson.NewEncoder(canonjson.Options{LastDuplicateWins: true}).Encode(text)
}
