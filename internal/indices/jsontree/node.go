// Package jsontree holds a definition as JSON that can be read, edited and compared.
package jsontree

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

// A Node is a JSON value that can be edited, and whose numbers stay as they are
// written. Reading a nil node gives nothing.
type Node struct {
	// One of these is not nil.
	Members map[string]*Node
	Items   []*Node
	Scalar  jsontext.Value
}

// NewObject returns an object with no members.
func NewObject() *Node { return &Node{Members: map[string]*Node{}} }

// NewText returns a string.
func NewText(text string) *Node { return &Node{Scalar: indices.Quote(nil, text)} }

// NewFalse returns false.
func NewFalse() *Node { return &Node{Scalar: jsontext.Value("false")} }

// ParseObject takes nothing, or null, for an empty object.
func ParseObject(value jsontext.Value) (*Node, error) {
	n := NewObject()
	if len(value) == 0 || value.Kind() == 'n' {
		return n, nil
	}
	if value.Kind() != '{' {
		return nil, errors.New("want a JSON object")
	}
	return n, json.Unmarshal(value, n)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (n *Node) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '{':
		return json.UnmarshalDecode(dec, &n.Members)
	case '[':
		return json.UnmarshalDecode(dec, &n.Items)
	}
	return json.UnmarshalDecode(dec, &n.Scalar)
}

// String returns JSON on one line, with the keys in order.
func (n *Node) String() string {
	var parts []string
	switch {
	case n == nil:
		return "null"
	case n.IsObject():
		for name, member := range n.SortedMembers() {
			parts = append(parts, string(indices.Quote(nil, name))+":"+member.String())
		}
		return "{" + strings.Join(parts, ",") + "}"
	case n.Scalar != nil:
		return string(n.Scalar)
	}
	for _, item := range n.Items {
		parts = append(parts, item.String())
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// Equal ignores the order of keys, and nothing else.
func (n *Node) Equal(other *Node) bool { return n.String() == other.String() }

// IsObject is false for nil.
func (n *Node) IsObject() bool { return n != nil && n.Members != nil }

// IsEmptyList also holds for a list that is missing, or written as an empty string.
func (n *Node) IsEmptyList() bool { return len(n.List()) == 0 && n.Text() == "" }

// Get returns a member, or nil.
func (n *Node) Get(name string) *Node {
	if n == nil {
		return nil
	}
	return n.Members[name]
}

// Has is false for a member that is null.
func (n *Node) Has(name string) bool { return n.Get(name) != nil }

// Set adds or replaces a member of an object.
func (n *Node) Set(name string, value *Node) { n.Members[name] = value }

// Remove takes a member out, if there is one.
func (n *Node) Remove(name string) {
	if n != nil {
		delete(n.Members, name)
	}
}

// List returns an array's items.
func (n *Node) List() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// SortedMembers yields an object's members in order. They may be changed meanwhile.
func (n *Node) SortedMembers() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(n.Members)) {
			if !yield(name, n.Members[name]) {
				return
			}
		}
	}
}

// Text returns a scalar without its quotes: servers take true and "true" alike.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	unquoted, err := jsontext.AppendUnquote(nil, n.Scalar)
	if err != nil {
		return string(n.Scalar)
	}
	return string(unquoted)
}

// Texts returns the strings of a list. A lone string counts as a list of one.
func (n *Node) Texts() []string {
	if text := n.Text(); text != "" {
		return []string{text}
	}
	var texts []string
	for _, item := range n.List() {
		texts = append(texts, item.Text())
	}
	return texts
}

// IsEmpty holds for nil, and for an object or an array with nothing in it.
func (n *Node) IsEmpty() bool {
	return n == nil || (n.Scalar == nil && len(n.Members)+len(n.Items) == 0)
}

// Clone returns a copy that shares nothing editable.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	clone := &Node{Members: maps.Clone(n.Members), Items: slices.Clone(n.Items), Scalar: n.Scalar}
	for name, member := range clone.Members {
		clone.Members[name] = member.Clone()
	}
	for i, item := range clone.Items {
		clone.Items[i] = item.Clone()
	}
	return clone
}

// JSON is String for a record.
func (n *Node) JSON() jsontext.Value { return jsontext.Value(n.String()) }
