package rsync

import (
	"slices"
	"testing"
)

func TestSplitShell(t *testing.T) {
	got := SplitShell(`ssh  -i 'my key' -o "A=it's" 'x''y' a\b`)
	if want := []string{"ssh", "-i", "my key", "-o", "A=it's", "x'y", `a\b`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
