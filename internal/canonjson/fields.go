package canonjson

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// DifferingFields returns the sorted, dotted paths of the innermost fields in
// which two objects differ. An array counts as one field.
func (e *Encoder) DifferingFields(a, b []byte) []string {
	inA := flatten(e.Encode(a))
	inB := flatten(e.Encode(b))
	var paths []string
	for path, value := range inA {
		if inB[path] != value {
			paths = append(paths, path)
		}
	}
	for path := range inB {
		if inA[path] == "" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// flatten returns the text of each innermost field of a canonical object, by its path.
func flatten(object []byte) map[string]string {
	fields := map[string]string{}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), tolerant...)
	if decoder.PeekKind() == '{' {
		addFields(fields, decoder, nil)
	}
	return fields
}

// addFields reads one object, and returns how many members it has.
func addFields(fields map[string]string, decoder *jsontext.Decoder, parent []byte) (count int) {
	_, _ = decoder.ReadToken()
	for ; decoder.PeekKind() == '"'; count++ {
		name, _ := decoder.ReadValue()
		path := appendPathStep(parent, name)
		key := string(path[:len(path)-len(".")])
		if decoder.PeekKind() != '{' {
			value, _ := decoder.ReadValue()
			fields[key] += string(value) + "," // a path may come twice
			continue
		}
		members := addFields(fields, decoder, path)
		if members == 0 {
			fields[key] += "{},"
		}
	}
	_, _ = decoder.ReadToken()
	return count
}
