package jsontree

import (
	"maps"
	"slices"
	"strings"
)

// Differences names each place below path in which two values differ, as "path: the target's -> the source's".
func Differences(path string, target, source *Node) []string {
	if target.IsObject() && source.IsObject() {
		var found []string
		for _, key := range KeysOfEither(target, source) {
			found = append(found, Differences(strings.TrimPrefix(path+"."+key, "."), target.Get(key), source.Get(key))...)
		}
		return found
	}
	if target.Equal(source) {
		return nil
	}
	return []string{Change(path, target, source)}
}

// Change words one difference. It leaves out values that are too long to take in at a glance.
func Change(what string, target, source *Node) string {
	const longest = 120
	change := brief(target) + " -> " + brief(source)
	if len(change) > longest {
		return what
	}
	return what + ": " + change
}

func brief(n *Node) string {
	if n == nil {
		return "none"
	}
	return n.String()
}

// KeysOfEither returns, in order, the keys that are in one of two objects or in both.
func KeysOfEither(a, b *Node) []string {
	var keys []string
	for _, n := range []*Node{a, b} {
		if n != nil {
			keys = slices.AppendSeq(keys, maps.Keys(n.Members))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
