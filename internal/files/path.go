package files

import (
	"errors"
	"iter"
	"strings"
)

// Root is the path of the target's top directory.
const Root = "."

// CleanPath returns a record's path in its one spelling, or an error if it
// could name something outside the target, or rsync would read it otherwise.
// It takes a leading "./" and a trailing slash, which find writes.
func CleanPath(path string) (string, error) {
	switch {
	case path == "":
		return "", errors.New("the record has no path")
	case strings.HasPrefix(path, "/"):
		return "", errors.New("an absolute path leaves the target; paths are relative to DST")
	case strings.Contains(path, "\x00"):
		return "", errors.New("the path holds a NUL")
	case len(path) >= maxPath:
		return "", errors.New("the path is longer than rsync allows")
	}
	path = strings.TrimPrefix(strings.TrimSuffix(path, "/"), "./")
	if path == Root {
		return path, nil
	}
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "..":
			return "", errors.New(`a path with ".." could leave the target`)
		case ".", "":
			return "", errors.New(`the path holds "/./" or "//", and would land elsewhere in the target`)
		}
	}
	return path, nil
}

// maxPath is rsync's MAXPATHLEN on Linux, less the two bytes that a list entry
// gains. rsync cuts a longer entry short, without a word.
const maxPath = 4096 - 2

// JoinPath returns the path of an entry of dir.
func JoinPath(dir, name string) string {
	if dir == Root {
		return name
	}
	return dir + "/" + name
}

// Parent returns the directory that holds path.
func Parent(path string) string {
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		return path[:i]
	}
	return Root
}

// Ancestors yields the directories above path, from its parent up to Root.
func Ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path; dir != Root; {
			dir = Parent(dir)
			if !yield(dir) {
				return
			}
		}
	}
}

// Within reports whether path is dir, or lies under it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return dir == Root || ok && (rest == "" || rest[0] == '/')
}

// AllAncestors returns the set of the directories that are above any of the paths.
func AllAncestors(paths []string) map[string]bool {
	above := map[string]bool{}
	for _, path := range paths {
		for dir := range Ancestors(path) {
			if above[dir] {
				break // and so are all those above it
			}
			above[dir] = true
		}
	}
	return above
}
