// Package tree writes file trees from a description and reads them back. It
// shares no code with the finder, so tests can check the one against the other.
package tree

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// A Tree holds entries by their path from the root, which is ".".
type Tree map[string]Entry

// An Entry is a file, directory, symlink or fifo.
type Entry struct {
	Mode    fs.FileMode // type and permissions; a symlink has none of the latter
	Mtime   int64       // in seconds
	Content string      // of a file, or where a symlink points
	Inode   string      // equal on files that are hard links of each other, else empty
}

func (e Entry) String() string {
	return fmt.Sprintf("%v mtime=%d content=%q inode=%q", e.Mode, e.Mtime, e.Content, e.Inode)
}

func (t Tree) String() string {
	var text strings.Builder
	for _, path := range t.paths() {
		fmt.Fprintf(&text, "\n%q: %v", path, t[path])
	}
	return text.String()
}

// Diff describes each path at which got is not want.
func Diff(got, want Tree) []string {
	both := maps.Clone(got)
	maps.Copy(both, want)
	var lines []string
	for _, path := range both.paths() {
		if g, w := got.describe(path), want.describe(path); g != w {
			lines = append(lines, fmt.Sprintf("%q: got %s, want %s", path, g, w))
		}
	}
	return lines
}

func (t Tree) describe(path string) string {
	if entry, ok := t[path]; ok {
		return entry.String()
	}
	return "nothing"
}

// paths lists every directory before what is in it.
func (t Tree) paths() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return strings.Compare(sortKey(a), sortKey(b))
	})
}

func sortKey(path string) string {
	if path == "." {
		return ""
	}
	return path
}
