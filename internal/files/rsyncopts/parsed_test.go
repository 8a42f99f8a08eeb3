package rsyncopts

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/files"
)

func parse(t *testing.T, line string) *Parsed {
	t.Helper()
	parsed, err := Parse(strings.Fields(line), true)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return parsed
}

func TestTheTableHasEveryOptionOfRsync(t *testing.T) {
	help, err := exec.CommandContext(t.Context(), "rsync", "--help").Output()
	if err != nil {
		t.Skip("needs rsync:", err)
	}
	lines := regexp.MustCompile(`(?m)^--?([\w-]+)(=\S+?)?(?:, --?([\w@-]+))?\s`).FindAllStringSubmatch(string(help), -1)
	if len(lines) < 100 {
		t.Fatalf("found only %d options in the help", len(lines))
	}
	for _, line := range lines {
		name, hasValue, other := strings.TrimPrefix(line[1], "no-"), line[2] != "", strings.TrimPrefix(line[3], "no-")
		r, known := rowsByName[name]
		switch {
		case name == "OPTION", name == "help":
		case !known:
			t.Errorf("%s is missing", name)
		case hasValue != (r.traits&takesValue != 0):
			t.Errorf("%s: rsync says that it takes a value: %t", name, hasValue)
		case other != "" && rowsByName[other] != r:
			t.Errorf("%s and %s have different rows", name, other)
		}
	}
}

func TestRead(t *testing.T) {
	for line, want := range map[string]string{
		"-aniRe=ssh --size-only":      "--archive --dry-run --itemize-changes --relative --rsh=ssh --size-only",
		"-D0e -q --files-from -":      "-D --from0 --rsh=-q --files-from=-",
		"--no-R -@-1 --newer-thing=1": "--no-relative --modify-window=-1 --newer-thing=1",
		"--no-bwlimit --del --no-D":   "--no-bwlimit --delete-during --no-D",
		"--bwlimit":                   "needs a value",
		"--delete=no":                 "takes no value",
		"-z dst":                      "not an option",
		"-aQ":                         "unknown rsync option -Q",
	} {
		options, err := Read(strings.Fields(line))
		if got := strings.Join(options.Args(), " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v", line, got, err)
		}
	}
}

func TestALaterOptionOverrides(t *testing.T) {
	want := files.Archive()
	want.Owner, want.Devices, want.ACLs = false, false, true
	if got := parse(t, "--no-p --no-g -a --no-o --no-D --specials -HA --no-H").Transfer; got != want {
		t.Errorf("got %+v", got)
	}
}

func TestWhichEngineAnOptionNeeds(t *testing.T) {
	for line, want := range map[string][2]string{ // to scan, to copy
		"-avHAXSP --numeric-ids --delete -F --exclude=x --max-size=1k -u": {"", ""},
		"--link-dest=../a": {"", "--link-dest=../a"},
		"-z -L -K":         {"--copy-links", "--copy-links"},
		"-m":               {"--prune-empty-dirs", ""},
		"--no-r -d":        {"--recursive", ""},
		"-XX":              {"twice", "twice"},
		"-f-x_user.*":      {"", "--filter"},
		"--newer-thing":    {"--newer-thing", "--newer-thing"},
	} {
		parsed := parse(t, line)
		for i, got := range []string{parsed.NeedsRsyncToScan(), parsed.NeedsRsyncToCopy()} {
			if !strings.Contains(got, want[i]) || (got == "") != (want[i] == "") {
				t.Errorf("%s: got %q, want %q", line, got, want[i])
			}
		}
	}
}

func TestRulesComeInRsyncsOrder(t *testing.T) {
	want := []Rule{
		{Kind: Filter, Text: "dir-merge /.rsync-filter"}, {Kind: Exclude, Text: "a"}, {Kind: Filter, Text: "- .rsync-filter"},
		{Kind: Filter, Text: "P *.old"}, {Kind: Filter, Text: "-p .part/"}, {Kind: CVSExclude},
	}
	if got := parse(t, "-CF --partial-dir=.part -b --suffix=.old --exclude a -FF").Rules; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"5": 5, "1k": 1024, "1KiB": 1024, "1kb": 1000, "1.5m": 1572864, "1.5mb-1": 1499999, "2g+1": 2147483649, "0": 0,
		"": -1, "k": -1, "1x": -1, "-1": -1, "0-1": -1, "1k+2": -1, "99999999p": -1,
	} {
		if got, err := ParseSize(text, 'B'); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}
