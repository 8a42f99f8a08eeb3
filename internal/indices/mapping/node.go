package mapping

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
)

// A node is a JSON value that can be edited, and whose numbers stay as they are
// written. Reading a nil node gives nothing.
type node struct {
	// One of these is not nil.
	members map[string]*node
	items   []*node
	scalar  jsontext.Value
}

func newObject() *node { return &node{members: map[string]*node{}} }

func newText(text string) *node { return &node{scalar: indices.Quote(nil, text)} }

func newFalse() *node { return &node{scalar: jsontext.Value("false")} }

// parseObject takes nothing, or null, for an empty object.
func parseObject(value jsontext.Value) (*node, error) {
	n := newObject()
	if len(value) == 0 || value.Kind() == 'n' {
		return n, nil
	}
	if value.Kind() != '{' {
		return nil, errors.New("want a JSON object")
	}
	return n, json.Unmarshal(value, n)
}

func (n *node) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '{':
		return json.UnmarshalDecode(dec, &n.members)
	case '[':
		return json.UnmarshalDecode(dec, &n.items)
	}
	return json.UnmarshalDecode(dec, &n.scalar)
}

// String returns JSON on one line, with the keys in order.
func (n *node) String() string {
	var parts []string
	switch {
	case n == nil:
		return "null"
	case n.isObject():
		for name, member := range n.sortedMembers() {
			parts = append(parts, string(indices.Quote(nil, name))+":"+member.String())
		}
		return "{" + strings.Join(parts, ",") + "}"
	case n.scalar != nil:
		return string(n.scalar)
	}
	for _, item := range n.items {
		parts = append(parts, item.String())
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func (n *node) equal(other *node) bool { return n.String() == other.String() }

func (n *node) isObject() bool { return n != nil && n.members != nil }

// isEmptyList also holds for a list that is missing, or written as an empty string.
func (n *node) isEmptyList() bool { return len(n.list()) == 0 && n.text() == "" }

func (n *node) get(name string) *node {
	if n == nil {
		return nil
	}
	return n.members[name]
}

func (n *node) has(name string) bool { return n.get(name) != nil }

func (n *node) set(name string, value *node) { n.members[name] = value }

func (n *node) remove(name string) { delete(n.members, name) }

// list returns an array's items.
func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// sortedMembers yields an object's members in order. They may be changed meanwhile.
func (n *node) sortedMembers() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		if n == nil {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(n.members)) {
			if !yield(name, n.members[name]) {
				return
			}
		}
	}
}

// text returns a scalar without its quotes: servers take true and "true" alike.
func (n *node) text() string {
	if n == nil {
		return ""
	}
	unquoted, err := jsontext.AppendUnquote(nil, n.scalar)
	if err != nil {
		return string(n.scalar)
	}
	return string(unquoted)
}
