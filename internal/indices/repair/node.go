package repair

import (
	"errors"
	"iter"
	"maps"
	"slices"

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

// parseObject takes nothing, or null, for an empty object.
func parseObject(value jsontext.Value) (*node, error) {
	n := newObject()
	if len(value) == 0 || value.Kind() == 'n' {
		return n, nil
	} else if value.Kind() != '{' {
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
func (n *node) String() string { return string(n.appendJSON(nil)) }

func (n *node) appendJSON(dst []byte) []byte {
	comma := ""
	switch {
	case n == nil:
		return append(dst, "null"...)
	case n.members != nil:
		dst = append(dst, '{')
		for name, member := range n.all() {
			dst, comma = member.appendJSON(append(indices.Quote(append(dst, comma...), name), ':')), ","
		}
		return append(dst, '}')
	case n.scalar == nil:
		dst = append(dst, '[')
		for _, item := range n.items {
			dst, comma = item.appendJSON(append(dst, comma...)), ","
		}
		return append(dst, ']')
	}
	return append(dst, n.scalar...)
}

func (n *node) isObject() bool { return n != nil && n.members != nil }

func (n *node) get(name string) *node {
	if n == nil {
		return nil
	}
	return n.members[name]
}

// list returns an array's items.
func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// all yields an object's members in order. They may be changed meanwhile.
func (n *node) all() iter.Seq2[string, *node] {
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
	} else if text, err := jsontext.AppendUnquote(nil, n.scalar); err == nil {
		return string(text)
	}
	return string(n.scalar)
}
