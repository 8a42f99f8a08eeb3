package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

// Linux refuses to link a directory with EPERM, just as FAT refuses to link anything.
func TestARefusedHardLinkNamesTheOptionToLeaveOut(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "first"), 0o700); err != nil {
		t.Fatal(err)
	}
	target, err := NewTarget(root, true, files.Archive())
	if err != nil {
		t.Fatal(err)
	}
	p := &putter{target: target, writer: target.newWriter(false)}
	defer p.writer.close()
	_, err = p.link(name{path: "first"}, []name{{path: "second"}})
	outcome := outcomeOf(err)
	if outcome.Errno != unix.EPERM || !strings.Contains(outcome.Message, "hard link second; if it has none, leave out -H") {
		t.Errorf("got %+v", outcome)
	}
	if left, err := os.ReadDir(root); err != nil || len(left) != 1 {
		t.Errorf("the target holds %v, %v", left, err)
	}
}
