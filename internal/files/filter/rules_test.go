package filter

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

// manyPatterns has plain names, anchored paths and wildcards, some 50 bytes each.
func manyPatterns(count int) string {
	var file strings.Builder
	for n := range count {
		form := [...]string{"/projects/customer-%06d/build/output/cache.tmp\n", "report-of-the-quarter-%06d-final-version.pdf\n", "**/archive/session-%06d-*/[a-f]?.log\n"}[n%3]
		fmt.Fprintf(&file, form, n)
	}
	return file.String()
}

func TestManyPatternsTakeLittleMemory(t *testing.T) {
	file := manyPatterns(20000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var rules Rules
	if err := rules.AddFrom(false, strings.NewReader(file)); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 12<<20 {
		t.Errorf("%d bytes of patterns took %d", len(file), allocated)
	}
}

func TestAPathIsTriedAgainstFewOfManyPatterns(t *testing.T) {
	var rules Rules
	if err := rules.AddFrom(false, strings.NewReader(manyPatterns(200000))); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"projects/customer-150000/build/output/cache.tmp": true, "projects/customer-150001/build/output/cache.tmp": false,
		"a/report-of-the-quarter-150001-final-version.pdf": true, "archive/session-150002-x/b1.log": true,
	} {
		tried := 0
		rules.index.candidates(path, func(int) { tried++ })
		if got := rules.Excludes(path, false); got != want || tried > 1000 {
			t.Errorf("%s: got %t, from %d rules", path, got, tried)
		}
	}
}

func TestTheIndexFindsTheFirstMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 11))
	draw := func(separator string, pieces ...string) string {
		drawn := make([]string, 1+random.IntN(5))
		for i := range drawn {
			drawn[i] = pieces[random.IntN(len(pieces))]
		}
		return strings.Join(drawn, separator)
	}
	for range 300 {
		var rules Rules
		for range 3 * fewRules {
			pattern := draw("", "a", "b", "abc", "abcde", "é", `\`, "/", "/", "*", "**/", "/***", "?", "[ab]")
			if err := rules.Add(random.IntN(2) == 0, pattern); err != nil {
				t.Fatal(err)
			}
		}
		for range 50 {
			path, isDir := draw("/", "a", "b", "ab", "abc", "abcde", "babc", "é", `\`), random.IntN(2) == 0
			tried := map[int]bool{}
			rules.index.candidates(path, func(i int) { tried[i] = true })
			for i, r := range rules.list {
				if r.matches(path, isDir) && !tried[i] {
					t.Fatalf("%s is not tried against %s", path, r.pattern)
				}
			}
			first := slices.IndexFunc(rules.list, func(r rule) bool { return r.matches(path, isDir) })
			if want := first >= 0 && !rules.list[first].include; rules.Excludes(path, isDir) != want {
				t.Fatalf("%s: want %t from %q", path, want, rules.ForRsync())
			}
		}
	}
}
