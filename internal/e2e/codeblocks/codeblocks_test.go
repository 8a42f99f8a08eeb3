package codeblocks

import (
	"slices"
	"testing"
)

func TestExamplesAreFoundInMarkdown(t *testing.T) {
	t.Parallel()
	got := parseExamples("p.md", "# One, `two`\n\n    a\n\n      b\n\n- item\n    continued\n\n```sh\n# c\n```\n## Next\n\n    d")
	want := []Block{{"p.md:one-two:1", "a\n\n  b\n"}, {"p.md:one-two:2", "# c\n"}, {"p.md:next:1", "d\n"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
