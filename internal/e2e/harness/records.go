package harness

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// A Record is a file record. It is read here without the product's own reader, so that a mistake
// shared by its reader and writer still shows.
type Record struct {
	Kind  string `json:"kind"`
	Op    string `json:"op"`
	Path  Text   `json:"path"`
	Links []Text `json:"links"`
}

func (r Record) String() string {
	if r.Kind != "file" {
		return r.Kind
	}
	path := string(r.Path)
	if quoted := strconv.Quote(path); quoted != `"`+path+`"` {
		path = quoted
	}
	return r.Op + " " + path
}

// A Text is a JSON string, or {"base64":...} if it is not UTF-8.
type Text string

// UnmarshalJSON reads either form.
func (n *Text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(n))
	}
	var raw struct {
		Base64 []byte `json:"base64"`
	}
	err := json.Unmarshal(data, &raw)
	*n = Text(raw.Base64)
	return err
}

// ParseRecords reads NDJSON, passing over the empty lines between batches.
func ParseRecords(stream string) ([]Record, error) {
	var records []Record
	for line := range strings.Lines(stream) {
		if line == "\n" {
			continue
		}
		var r Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%q is not a record: %w", line, err)
		}
		records = append(records, r)
	}
	return records, nil
}
