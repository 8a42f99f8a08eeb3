package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A splitJob is a finder's command line, in which "$@" are flags, and its parts.
type splitJob struct {
	*workspace
	finder string
	flags  []string
	parts  []string
}

var (
	shellSafe = regexp.MustCompile(`^[\w%+./:-]+$`)
	partField = regexp.MustCompile(`,"part":"\d+of\d+"`)
)

func (w *workspace) split(t failer, n int, finder string, flags ...string) splitJob {
	t.Helper()
	got := w.ends(t, finder, append([]string{fmt.Sprint("--split=", n)}, flags...)...)
	j := splitJob{w, finder, flags, strings.Fields(got.stdout)}
	unsafe := slices.ContainsFunc(j.parts, func(part string) bool { return !shellSafe.MatchString(part) })
	saysFewer := strings.Contains(got.stderr, "can't be split further")
	if got.status != 0 || unsafe || len(j.parts) == 0 || len(j.parts) > n || saysFewer != (len(j.parts) < n) {
		t.Fatalf("--split %d: %v", n, got)
	}
	return j
}

// expectCover holds the parts to the whole job's records, each once. A table's
// definition may come from each part that needs it.
func (j splitJob) expectCover(t failer, after string) {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(j.succeeds(t, j.finder, j.flags...)) {
		counts[line]++
	}
	for _, part := range j.parts {
		for line := range strings.Lines(j.succeeds(t, j.finder, append([]string{"--part=" + part}, j.flags...)...)) {
			line = partField.ReplaceAllString(line, "")
			left, known := counts[line]
			if left == 0 && (!known || !strings.HasPrefix(line, `{"kind":"table"`)) {
				t.Fatalf("after %s, %s has a record too many: %.500s\nparts: %s", after, part, line, j.parts)
			}
			counts[line] = max(left-1, 0)
		}
	}
	for line, left := range counts {
		if left > 0 {
			t.Fatalf("after %s, no part has %.500s\nparts: %s", after, line, j.parts)
		}
	}
}

// repair runs the parts in their present order, some at a time, and then again
// those that failed, so often at most. It returns how those last failed.
func (j splitJob) repair(t failer, apply string, atATime, reruns int) (failures string) {
	t.Helper()
	one := `part=${@: -1}; set -- --part="$part" "${@:1:$#-1}"; ` + j.finder + " | batch -n 1000 | " + apply +
		` >&2; status=$?; ((status == 0)) || echo "$part"; ((status == 0 || status == 2))`
	const all = `printf '%s\n' $1 | xargs -n 1 -P "$2" bash -o pipefail -c "$3" bash "${@:4}"`
	left := strings.Join(j.parts, " ")
	for range 1 + reruns {
		got := j.ends(t, all, append([]string{left, fmt.Sprint(atATime), one}, j.flags...)...)
		if got.status != 0 {
			t.Fatalf("repairing %s: %v", left, got)
		} else if left, failures = got.stdout, got.String(); left == "" {
			return ""
		}
	}
	return failures
}
