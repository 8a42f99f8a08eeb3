package tree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAttributesOfAnySizeUnderAnyName(t *testing.T) {
	dir := unopened(t.TempDir()+"/", 0, nil)
	name := strings.Repeat("n", 200)
	path := filepath.Join(dir.prefix, name)
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink(name, dir.prefix+"link")); err != nil {
		t.Fatal(err)
	}
	want := []Xattr{{"user." + name, "short"}, {"user.o" + name, ""}, {"user.z", strings.Repeat("v", 1000)}}
	for _, xattr := range want {
		err := unix.Setxattr(path, xattr.Name, []byte(xattr.Value), 0)
		if errors.Is(err, unix.ENOTSUP) {
			t.Skip("TMPDIR holds no extended attributes")
		} else if err != nil {
			t.Fatal(err)
		}
	}
	query := AttributeQuery{Xattrs: func(name string) bool { return strings.HasPrefix(name, "user.") }}
	if got, err := dir.Attributes(name, query); err != nil || !slices.Equal(got.Xattrs, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := dir.Attributes("link", query); err != nil || len(got.Xattrs) > 0 {
		t.Errorf("through a link: %v, %v", got, err)
	}
}
