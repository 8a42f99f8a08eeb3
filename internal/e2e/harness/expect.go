package harness

import (
	"slices"
	"strings"
	"testing"
)

// ExpectText wants each of the parts in the text.
func ExpectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// ExpectSameLines takes no notice of their order.
func ExpectSameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	var surplus []string
	for _, line := range got {
		if i := slices.Index(want, line); i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else {
			surplus = append(surplus, line)
		}
	}
	if len(surplus)+len(want) > 0 {
		excerpt := func(lines []string) string {
			return strings.Join(slices.Sorted(slices.Values(lines))[:min(len(lines), 5)], "\n")
		}
		t.Fatalf("%s has %d too many:\n%.2000s\nand lacks %d:\n%.2000s", what, len(surplus), excerpt(surplus), len(want), excerpt(want))
	}
}
