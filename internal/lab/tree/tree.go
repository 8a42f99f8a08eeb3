// Package tree writes file trees from a description and reads them back. It
// shares no code with the finder, so tests can check the one against the other.
package tree

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// A Tree holds entries by their path from the root, which is ".".
type Tree map[string]Entry

// An Entry is a file, directory, symlink, fifo or device.
type Entry struct {
	Mode    fs.FileMode // type and permissions; a symlink has none of the latter
	Mtime   int64       // in seconds
	Content string      // of a file, or where a symlink points
	Inode   string      // equal on files that are hard links of each other, else empty

	UID, GID int    // Write leaves the owner alone if both are 0
	Device   uint64 // a device's number
	Sparse   bool   // the file has holes for its blocks of zeros
	// Xattrs are the extended attributes by name. On Linux they include the ACLs.
	Xattrs map[string]string
}

func (e Entry) String() string {
	text := fmt.Sprintf("%v mtime=%d", e.Mode, e.Mtime)
	add := func(present bool, format string, args ...any) {
		if present {
			text += fmt.Sprintf(format, args...)
		}
	}
	const longContent = 100
	add(e.Content != "" && len(e.Content) <= longContent, " content=%q", e.Content)
	if len(e.Content) > longContent {
		text += fmt.Sprintf(" content=(%d bytes, CRC %x)", len(e.Content), crc32.ChecksumIEEE([]byte(e.Content)))
	}
	add(e.Inode != "", " inode=%q", e.Inode)
	add(e.UID != 0 || e.GID != 0, " owner=%d:%d", e.UID, e.GID)
	add(e.Device != 0, " device=%#x", e.Device)
	add(e.Sparse, " sparse")
	for _, name := range slices.Sorted(maps.Keys(e.Xattrs)) {
		text += " " + describeXattr(name, e.Xattrs[name])
	}
	return text
}

func (t Tree) String() string {
	var text strings.Builder
	for _, path := range t.Paths() {
		fmt.Fprintf(&text, "\n%q: %v", path, t[path])
	}
	return text.String()
}

// Diff describes each path at which got is not want.
func Diff(got, want Tree) []string {
	both := maps.Clone(got)
	maps.Copy(both, want)
	var lines []string
	for _, path := range both.Paths() {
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

// Paths lists every directory before what is in it.
func (t Tree) Paths() []string {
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
