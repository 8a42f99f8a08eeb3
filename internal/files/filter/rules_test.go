package filter

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAFileAsPeopleSaveIt(t *testing.T) {
	var rules Rules
	err := rules.AddFrom(false, strings.NewReader("\ufeffgone\r\n!\r\n# note\r\n\r\n; note\r+ keep.o\n*.o"))
	if want := "+ keep.o\x00- *.o\x00"; err != nil || rules.ForRsync() != want {
		t.Errorf("got %q, %v", rules.ForRsync(), err)
	}
}

func TestForbidTakesAPathLiterally(t *testing.T) {
	for _, path := range []string{`a\b`, `a\*[b]?`} {
		var rules Rules
		rules.Forbid(path)
		if !rules.Excludes(path, true) || rules.Excludes("x/"+path, true) || rules.Excludes(`a\xbx`, true) {
			t.Errorf("%s: wrong", path)
		}
	}
}

func TestManyStarsTakeNoTime(t *testing.T) {
	r := newRule(false, strings.Repeat("**a", 50)+"[b]")
	if r.matches(strings.Repeat("a", 4000), false) || !r.matches(strings.Repeat("a", 4000)+"b", false) {
		t.Error("wrong answer")
	}
}

// Each pattern is put to the real rsync, over one tree.
func TestRandomPatternsAgreeWithRsync(t *testing.T) {
	source := t.TempDir()
	names := []string{"a", "b", "ab", "-", "]", "[a]", `\`, "*", "é", "A1"}
	for _, dir := range []string{".", "a", "a/a", "a/a/b", "b", "ab", "b/ab"} {
		if err := os.MkdirAll(filepath.Join(source, dir), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, name := range names[3:] {
			if err := os.WriteFile(filepath.Join(source, dir, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	pieces := append(slices.Clone(names), "/", "/", "/", "*", "**", "***", "?", "[", "[!a]", "[^-]", "[]a]", "[a-b]", "[*-\\]]", "[[:upper:]]", "[[:word:]]", "[[:a]")
	random, rounds := rand.New(rand.NewPCG(7, 7)), 400
	if testing.Short() {
		rounds = 40
	}
	for range rounds {
		var pattern string
		for range 1 + random.IntN(4) {
			pattern += pieces[random.IntN(len(pieces))]
		}
		t.Run("", func(t *testing.T) {
			t.Parallel()
			if got, want := kept(t, source, pattern), keptByRsync(t, source, pattern); !slices.Equal(got, want) {
				t.Errorf("--exclude=%s keeps\n%q, but with rsync\n%q", pattern, got, want)
			}
		})
	}
}

func kept(t *testing.T, source, pattern string) []string {
	t.Helper()
	var rules Rules
	if err := rules.Add(false, pattern); err != nil {
		t.Fatal(err)
	}
	var paths []string
	err := fs.WalkDir(os.DirFS(source), ".", func(path string, d fs.DirEntry, err error) error {
		if path == "." || !rules.Excludes(path, d.IsDir()) {
			paths = append(paths, path)
		} else if d.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(paths))
}

func keptByRsync(t *testing.T, source, pattern string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "rsync", "-rn8", "-ii", "--out-format=%n", "--exclude="+pattern, source+"/", source+"/no/").Output()
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for line := range strings.Lines(string(out)) {
		if !strings.HasPrefix(line, "created directory") {
			paths = append(paths, strings.TrimRight(line, "/\n"))
		}
	}
	return slices.Sorted(slices.Values(paths))
}
