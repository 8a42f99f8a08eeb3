package remote

import (
	"errors"
	"testing"

	"syncpipe/internal/files/remote/duplex"
)

func TestWatchedPathsStayWithinARoot(t *testing.T) {
	if err := checkWatched(2, 1, ".", "a", "a/b..", "not UTF-8 \xff/\n"); err != nil {
		t.Error(err)
	}
	for _, path := range []string{"", "..", "a/../b", "/a", "a/", "a//b", "./a", "a\x00"} {
		if err := checkWatched(1, 0, path); !errors.Is(err, duplex.ErrGarbled) {
			t.Errorf("%q gave %v", path, err)
		}
	}
	for _, root := range []int{-1, 1} {
		if err := checkWatched(1, root, "a"); !errors.Is(err, duplex.ErrGarbled) {
			t.Errorf("root %d gave %v", root, err)
		}
	}
}
