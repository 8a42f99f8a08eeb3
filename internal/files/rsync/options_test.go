package rsync

import (
	"slices"
	"strings"
	"testing"
)

func TestParseOptions(t *testing.T) {
	for line, want := range map[string]string{
		"-aniRe=ssh --size-only":      "--archive --dry-run --itemize-changes --relative --rsh=ssh --size-only",
		"-D0e -q --files-from -":      "-D --from0 --rsh=-q --files-from=-",
		"--no-R -@-1 --newer-thing=1": "--no-relative --modify-window=-1 --newer-thing=1",
		"--bwlimit":                   "needs a value",
		"-z dst":                      "not an option",
		"-aQ":                         "unknown rsync option -Q",
	} {
		options, err := ParseOptions(strings.Fields(line))
		if got := strings.Join(options.Args(), " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v", line, got, err)
		}
	}
}

func TestSplitShell(t *testing.T) {
	got := SplitShell(`ssh  -i 'my key' -o "A=it's" 'x''y' a\b`)
	if want := []string{"ssh", "-i", "my key", "-o", "A=it's", "x'y", `a\b`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
