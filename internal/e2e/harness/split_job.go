package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A SplitJob is a finder's command line, in which "$@" are flags, and its parts.
type SplitJob struct {
	*Workspace
	finder string
	flags  []string
	Parts  []string
}

var (
	shellSafe = regexp.MustCompile(`^[\w%+./:-]+$`)
	partField = regexp.MustCompile(`,"part":"\d+of\d+"`)
)

// Split runs the finder with --split=N, and checks what it says of the parts.
func (w *Workspace) Split(t Failer, n int, finder string, flags ...string) SplitJob {
	t.Helper()
	got := w.Ends(t, finder, append([]string{fmt.Sprint("--split=", n)}, flags...)...)
	j := SplitJob{w, finder, flags, strings.Fields(got.Stdout)}
	unsafe := slices.ContainsFunc(j.Parts, func(part string) bool { return !shellSafe.MatchString(part) })
	saysFewer := strings.Contains(got.Stderr, "can't be split further")
	if got.Status != 0 || unsafe || len(j.Parts) == 0 || len(j.Parts) > n || saysFewer != (len(j.Parts) < n) {
		t.Fatalf("--split %d: %v", n, got)
	}
	return j
}

// ExpectCover holds the parts to the whole job's records, each once. A table's
// definition may come from each part that needs it.
func (j SplitJob) ExpectCover(t Failer, after string) {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(j.Succeeds(t, j.finder, j.flags...)) {
		counts[line]++
	}
	for _, part := range j.Parts {
		for line := range strings.Lines(j.Succeeds(t, j.finder, append([]string{"--part=" + part}, j.flags...)...)) {
			line = partField.ReplaceAllString(line, "")
			left, known := counts[line]
			if left == 0 && (!known || !strings.HasPrefix(line, `{"kind":"table"`)) {
				t.Fatalf("after %s, %s has a record too many: %.500s\nparts: %s", after, part, line, j.Parts)
			}
			counts[line] = max(left-1, 0)
		}
	}
	for line, left := range counts {
		if left > 0 {
			t.Fatalf("after %s, no part has %.500s\nparts: %s", after, line, j.Parts)
		}
	}
}

// Repair runs the parts in their present order, some at a time, and then again
// those that failed, so often at most. It returns how those last failed.
func (j SplitJob) Repair(t Failer, apply string, atATime, reruns int) (failures string) {
	t.Helper()
	one := `part=${@: -1}; set -- --part="$part" "${@:1:$#-1}"; ` + j.finder + " | batch -n 1000 | " + apply +
		` >&2; status=$?; ((status == 0)) || echo "$part"; ((status == 0 || status == 2))`
	const all = `printf '%s\n' $1 | xargs -n 1 -P "$2" bash -o pipefail -c "$3" bash "${@:4}"`
	left := strings.Join(j.Parts, " ")
	for range 1 + reruns {
		got := j.Ends(t, all, append([]string{left, fmt.Sprint(atATime), one}, j.flags...)...)
		if got.Status != 0 {
			t.Fatalf("repairing %s: %v", left, got)
		} else if left, failures = got.Stdout, got.String(); left == "" {
			return ""
		}
	}
	return failures
}
