package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Format is a way to keep documents in the lines of a file. Its text completes "a line of".
type Format string

// The formats that esdump reads.
const (
	FormatRecords     Format = "records"
	FormatElasticdump Format = "elasticdump's output"
	FormatBulk        Format = "a _bulk body"
)

// FormatOf returns the format of a file that starts with this line, or "".
func FormatOf(line []byte) Format {
	var members map[string]jsontext.Value
	if json.Unmarshal(line, &members, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return ""
	}
	switch {
	case members["kind"] != nil:
		return FormatRecords
	case members["_id"] != nil && (members["_source"] != nil || members["_index"] != nil):
		return FormatElasticdump
	}
	for _, action := range [...]string{"index", "create", "update", "delete"} {
		if len(members) == 1 && members[action].Kind() == '{' {
			return FormatBulk
		}
	}
	return ""
}
