package wire

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Subject names, for people, the item that a record is about, or returns "" if the record doesn't say.
func Subject(rec Record) string {
	if rec.Kind == KindFile {
		file, _ := rec.File() // a damaged record has no subject
		return string(file.Path)
	}
	fields, err := decode[struct {
		Table string         `json:"table"`
		Index string         `json:"index"`
		Name  string         `json:"name"`
		Key   jsontext.Value `json:"key"`
		ID    jsontext.Value `json:"id"`
	}](rec.Raw)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(cmp.Or(fields.Table, fields.Index, fields.Name) + " " + string(fields.Key) + string(fields.ID))
}
