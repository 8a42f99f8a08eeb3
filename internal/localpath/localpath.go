// Package localpath tells where a path on this machine leads, even before its file exists.
package localpath

import (
	"os"
	"path/filepath"
	"strings"
)

// Resolve returns the absolute path without links or dots. Its last names need not exist.
func Resolve(path string) string {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		path = here + "/" + path // filepath.Join would drop "link/..", which leads elsewhere
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if parent == "" {
		return path
	}
	return filepath.Join(Resolve(parent), name)
}

// LiesIn reports whether path is somewhere below dir.
func LiesIn(path, dir string) bool {
	return strings.HasPrefix(Resolve(path), strings.TrimSuffix(Resolve(dir), "/")+"/")
}
