package elastic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// A tree is a JSON object of no fixed shape, such as a mapping.
type tree = map[string]any

func names[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// branch returns nil unless there is an object under the name.
func branch(t tree, name string) tree {
	found, _ := t[name].(tree)
	return found
}

// text spells a value as the server's parser would read it, and nothing as "".
func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func decode(data []byte, into any) *failure {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(into); err != nil {
		return refuse("parse_exception", "%v", err)
	}
	return nil
}

// raw is JSON that goes out byte for byte, as a document's source does.
type raw []byte

// object takes names and values in turn, and keeps their order.
func object(members ...any) raw { return raw("{}").with(members...) }

func (r raw) with(members ...any) raw {
	r = slices.Clone(r[:len(r)-1])
	for member := range slices.Chunk(members, 2) {
		if len(r) > 1 {
			r = append(r, ',')
		}
		r = append(append(append(r, spell(member[0])...), ':'), spell(member[1])...)
	}
	return append(r, '}')
}

func spell(value any) raw {
	switch value := value.(type) {
	case raw:
		return value
	case []raw:
		list := raw("[")
		for _, item := range value {
			list = append(append(list, item...), ',')
		}
		return append(bytes.TrimSuffix(list, []byte(",")), ']')
	}
	data, _ := json.Marshal(value) // only plain values and decoded JSON come here
	return data
}

// A failure is an exception, of a request or of one item.
type failure struct {
	status       int
	kind, reason string
}

func refuse(kind, format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, kind, fmt.Sprintf(format, args...)}
}

func illegal(format string, args ...any) *failure {
	return refuse("illegal_argument_exception", format, args...)
}

func invalid(format string, args ...any) *failure {
	return refuse("action_request_validation_exception", "Validation Failed: 1: "+format+";", args...)
}

func noIndex(name string) *failure {
	return &failure{http.StatusNotFound, "index_not_found_exception", "no such index [" + name + "]"}
}

func (f *failure) cause() raw { return object("type", f.kind, "reason", f.reason) }

func (f *failure) withRoot() raw {
	return object("root_cause", []raw{f.cause()}, "type", f.kind, "reason", f.reason)
}
