package localpath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// enterTree makes real/sub and a link to it in a new working directory, and returns that.
func enterTree(t *testing.T) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top)
	if err := errors.Join(os.MkdirAll("real/sub", 0o700), os.Symlink("real/sub", "link")); err != nil {
		t.Fatal(err)
	}
	return top
}

func TestResolve(t *testing.T) {
	top := enterTree(t)
	for path, want := range map[string]string{
		".":              "",
		"link/":          "/real/sub",
		"link/..":        "/real",
		"link/new/file/": "/real/sub/new/file",
		"link/../new":    "/real/new",
		top + "//link/a": "/real/sub/a",
	} {
		if got := Resolve(path); got != top+want {
			t.Errorf("%s leads to %s, want %s", path, got, top+want)
		}
	}
}

func TestLiesIn(t *testing.T) {
	enterTree(t)
	for dir, want := range map[string]bool{"real": true, "link/": true, "/": true, "real/su": false, "link/file": false} {
		if got := LiesIn("link/file", dir); got != want {
			t.Errorf("link/file lies in %s: got %t", dir, got)
		}
	}
}
