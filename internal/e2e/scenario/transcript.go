package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	duration = regexp.MustCompile(` in [\d.hm]+s\b`)
	rate     = regexp.MustCompile(`[\d.]+ \w?B/s\b`)
)

// steadyLines leaves out what changes from run to run: durations, rates, and the order in which stages and workers print.
func steadyLines(output string) []string {
	output = duration.ReplaceAllString(strings.ReplaceAll(output, "\r\n", "\n"), " in TIME")
	output = strings.ReplaceAll(output, " where they can be set", "") // of owners, unless the tests run as root
	return slices.Sorted(strings.Lines(rate.ReplaceAllString(output, "RATE")))
}

// replay runs each command of a transcript on a terminal. It must print the lines that follow it.
func replay(ts *testscript.TestScript, transcript string, pairs []string) {
	Require(ts, []string{"script"})
	places := strings.NewReplacer(pairs...)
	for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(transcript, -1)[1:] {
		command, want, _ := strings.Cut(step, "\n")
		checkPlaces(ts, command, pairs)
		command, want = places.Replace(command), places.Replace(want)
		// A dumb terminal gets neither colour nor a status line.
		ts.Check(ts.Exec("env", "TERM=dumb", "SHELL=/bin/bash", "script", "-qec", "set -o pipefail; "+command, "/dev/null"))
		if got := ts.ReadFile("stdout"); !slices.Equal(steadyLines(got), steadyLines(want)) {
			ts.Fatalf("%s printed:\n%s\nbut the manual shows:\n%s", command, got, want)
		}
	}
}
