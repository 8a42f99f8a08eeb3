package cli

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWrap(t *testing.T) {
	for message, want := range map[string]string{
		"exactly twenty wide.":                  "exactly twenty wide.",
		"one two three four five six":           "one two three four\n  five six",
		"see /a/path/longer/than/a/line for it": "see\n/a/path/longer/than/a/line\n  for it",
		"cannot read a/my photo.jpg: gone":      "cannot read\n  a/my photo.jpg:\n  gone",
		`the document "a b c d" is lost`:        "the document\n  \"a b c d\" is lost",
		"写真写真写真 写真写真写真":                         "写真写真写真\n  写真写真写真",
		strings.Repeat("e\u0301", 18) + " a":    strings.Repeat("e\u0301", 18) + " a",
	} {
		if got := wrap(message, 20); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := wrap(message, 0); got != message {
			t.Errorf("without a terminal, got %q", got)
		}
	}
}

func TestWrapKeepsEveryWordAndFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := []string{"a", "", "can't", `"`, "'x", "dir/", "dir/my", "file.txt:", ">", "写真", "--flag;", strings.Repeat("long/", 9)}
	for range 2000 {
		words := make([]string, 1+random.IntN(30))
		for i := range words {
			words[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		message, columns := "apply: "+strings.Join(words, " "), 10+random.IntN(70)
		wrapped := wrap(message, columns)
		if !slices.Equal(strings.Fields(wrapped), strings.Fields(message)) {
			t.Fatalf("%q became %q", message, wrapped)
		}
		for line := range strings.SplitSeq(wrapped, "\n") {
			if displayWidth(line) > columns && strings.Contains(line, " ") {
				t.Fatalf("%q is wider than %d", line, columns)
			}
		}
	}
}

func TestLinesAreWrappedHoweverTheyAreWritten(t *testing.T) {
	const (
		text = "\x1b[32m+ exactly 20 columns\x1b[0m\n\none two three four five six\n"
		want = "\x1b[32m+ exactly 20 columns\x1b[0m\n\none two three four\n  five six\n"
	)
	for size := 1; size <= len(text); size++ {
		var got strings.Builder
		w := &lineWrapper{out: &got, columns: func() int { return 20 }}
		for piece := range slices.Chunk([]byte(text), size) {
			if n, err := w.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		if got.String() != want {
			t.Errorf("in pieces of %d, got %q", size, got.String())
		}
	}
}

func TestShorten(t *testing.T) {
	for line, want := range map[string]string{
		"apply: 12 done, 0 f":         "apply: 12 done, 0 f",
		`es: 1 stuck (a "1234")`:      "es: 1 stuck",
		"es: 1 stuck (a), 100/s":      "es: 1 stuck (a)",
		"apply: 12 done, 1,000 faile": "apply: 12 done",
		"esdump: 写真写真写真写真":            "esdump: 写真写真写真",
	} {
		if got := shorten(line, 20); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
