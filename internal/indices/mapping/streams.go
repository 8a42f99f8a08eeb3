package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// AllFields returns an index's mappings. For a data stream they are the write index's,
// with the fields that only older backing indices have: a copy puts all into one index.
func AllFields(index *indices.Index) jsontext.Value {
	if !index.IsStream() {
		return index.Mappings
	}
	all, _ := jsontree.ParseObject(index.Mappings) // Resolve has read them as JSON; any other shape holds none
	all.Remove("_data_stream_timestamp")           // which each server gives its own streams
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

// MixedTypes returns the fields that have several types among a data stream's backing indices, as "price (float, long)".
// Each backing index guesses a type anew, from the first value that it gets.
func MixedTypes(index *indices.Index) []string {
	if len(index.Backing) < 2 {
		return nil
	}
	typesOf := map[string][]string{}
	for _, backing := range index.Backing {
		mappings, _ := jsontree.ParseObject(backing.Mappings) // Resolve has read them as JSON; any other shape holds none
		noteTypes(typesOf, "", mappings)
	}
	var mixed []string
	for _, path := range slices.Sorted(maps.Keys(typesOf)) {
		if types := typesOf[path]; len(types) > 1 {
			mixed = append(mixed, fmt.Sprintf("%s (%s)", path, strings.Join(types, ", ")))
		}
	}
	return mixed
}

func noteTypes(typesOf map[string][]string, prefix string, parent *jsontree.Node) {
	for name, field := range parent.Get("properties").SortedMembers() {
		path := prefix + name
		if !slices.Contains(typesOf[path], typeOf(field)) {
			typesOf[path] = append(typesOf[path], typeOf(field))
		}
		noteTypes(typesOf, path+".", field)
	}
}
