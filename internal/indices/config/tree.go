package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// A node is a value of the file. Scalars stay as they were written: to YAML,
// the password 0123 is the number 83.
type node struct {
	shape
	at       string // file:line
	key      string // that it, or the list that holds it, stands under
	text     string
	children []node
	// nestedBytes is the size of all below it, with aliases written out.
	nestedBytes int
}

// A builder turns the parser's tree into nodes, with aliases and merges resolved.
type builder struct {
	path    string
	anchors map[string]node
}

func (b builder) place(n ast.Node) string {
	return fmt.Sprintf("%s:%d", b.path, n.GetToken().Position.Line)
}

func (b builder) build(from ast.Node) (node, error) {
	n := node{at: b.place(from)}
	needsQuotes := func(sign string) error {
		return fmt.Errorf("%s: a value that starts with %s needs quotes", n.at, sign)
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.shape, n.text = scalar, from.Value.Value
	case *ast.TagNode:
		if !strings.HasPrefix(from.Start.Value, "!!") || from.Value == nil {
			return n, needsQuotes("!")
		}
		value, err := b.build(from.Value)
		if err == nil && value.shape == empty {
			err = needsQuotes("!")
		}
		return value, err
	case *ast.AnchorNode:
		value, err := b.build(from.Value)
		if err == nil && value.shape == empty {
			err = needsQuotes("&")
		}
		b.anchors[from.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		value, known := b.anchors[from.Value.GetToken().Value]
		if !known {
			return n, fmt.Errorf("%w, unless it names an anchor above", needsQuotes("*"))
		}
		return value, nil
	case *ast.SequenceNode:
		n.shape = list
		for _, item := range from.Values {
			child, err := b.build(item)
			if err != nil {
				return n, err
			}
			if err := n.grow(child); err != nil {
				return n, err
			}
			n.children = append(n.children, child)
		}
	case *ast.MappingNode:
		return b.buildMapping(n, from.Values)
	case *ast.MappingValueNode:
		return b.buildMapping(n, []*ast.MappingValueNode{from})
	case ast.ScalarNode:
		n.shape, n.text = scalar, from.GetToken().Value
	default:
		return n, fmt.Errorf("%s: want a plain key or value", n.at)
	}
	return n, nil
}

func (b builder) buildMapping(n node, entries []*ast.MappingValueNode) (node, error) {
	n.shape = mapping
	var merged []node
	places := map[string]string{} // of each key, in lower case
	for _, entry := range entries {
		child, err := b.build(entry.Value)
		if err != nil {
			return n, err
		}
		child.key, child.at = entry.Key.GetToken().Value, b.place(entry.Key)
		if err := n.grow(child); err != nil {
			return n, err
		}
		if entry.Key.IsMergeKey() {
			for _, source := range child.items() {
				if source.shape != mapping {
					return n, source.want("keys to merge")
				}
				merged = append(merged, source.children...)
			}
		} else if first, twice := places[strings.ToLower(child.key)]; twice {
			return n, fmt.Errorf("%s: the same key as at %s", child.at, first)
		} else {
			n.children, places[strings.ToLower(child.key)] = append(n.children, child), child.at
		}
	}
	for _, child := range merged {
		if _, overridden := places[strings.ToLower(child.key)]; !overridden {
			n.children, places[strings.ToLower(child.key)] = append(n.children, child), child.at
		}
	}
	return n, nil
}

// find ignores the case of keys, as ela does.
func (n node) find(key string) (node, bool) {
	if i := slices.IndexFunc(n.children, func(child node) bool { return strings.EqualFold(child.key, key) }); i >= 0 {
		return n.children[i], true
	}
	return node{at: n.at, key: key}, false
}
