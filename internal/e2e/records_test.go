package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// A record is read here without the product's own reader, so that a mistake
// shared by its reader and writer still shows.
type record struct {
	Kind  string     `json:"kind"`
	Op    string     `json:"op"`
	Path  fileName   `json:"path"`
	Links []fileName `json:"links"`
}

func (r record) String() string {
	if r.Kind != "file" {
		return r.Kind
	}
	path := string(r.Path)
	if quoted := strconv.Quote(path); quoted != `"`+path+`"` {
		path = quoted
	}
	return r.Op + " " + path
}

// A fileName is a JSON string, or {"base64":...} if it is not UTF-8.
type fileName string

func (n *fileName) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(n))
	}
	var raw struct {
		Base64 []byte `json:"base64"`
	}
	err := json.Unmarshal(data, &raw)
	*n = fileName(raw.Base64)
	return err
}

// parseRecords reads NDJSON, passing over the empty lines between batches.
func parseRecords(stream string) ([]record, error) {
	var records []record
	for line := range strings.Lines(stream) {
		if line == "\n" {
			continue
		}
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%q is not a record: %w", line, err)
		}
		records = append(records, r)
	}
	return records, nil
}
