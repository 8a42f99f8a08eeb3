package mapping

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// AllFields returns an index's mappings. For a data stream they are the write index's,
// with the fields that only older backing indices have: a copy puts all into one index.
func AllFields(index *indices.Index) jsontext.Value {
	if len(index.Backing) < 2 {
		return index.Mappings
	}
	all, _ := jsontree.ParseObject(index.Mappings) // Resolve has read them as JSON; any other shape holds none
	for _, backing := range slices.Backward(index.Backing) {
		older, _ := jsontree.ParseObject(backing.Mappings)
		addMissingFields(all, older)
	}
	return all.JSON()
}

func addMissingFields(into, from *jsontree.Node) {
	if !into.IsObject() || typeOf(into) != typeOf(from) {
		return
	}
	for name, field := range from.Get("properties").SortedMembers() {
		if !into.Get("properties").IsObject() {
			into.Set("properties", jsontree.NewObject())
		}
		if fields := into.Get("properties"); fields.Has(name) {
			addMissingFields(fields.Get(name), field)
		} else {
			fields.Set(name, field)
		}
	}
}
