package scenario

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/codeblocks"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

// standIns pairs the places that the manual speaks of with the scenario's own.
func standIns(ts *testscript.TestScript) []string {
	work, s := ts.Getenv("WORK"), Of(ts)
	pairs := []string{"/opt/syncpipe/bin", harness.Product.Bin, "/srv/", work + "/srv/", "/mnt/", work + "/mnt/"}
	pairs = append(pairs, "scripts/install", fmt.Sprintf("env %s %q", buildSettings(), harness.Product.Checkout+"/scripts/install"))
	if s.StandIns != nil {
		pairs = append(pairs, s.StandIns(ts)...)
	}
	return pairs
}

// buildSettings gives a build inside a scenario the caches and settings of the test's own.
func buildSettings() string {
	var words []string
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains([]string{"HOME", "PATH", "XDG_CACHE_HOME"}, name) || strings.HasPrefix(name, "GO") {
			words = append(words, "'"+strings.ReplaceAll(variable, "'", `'\''`)+"'")
		}
	}
	return strings.Join(words, " ")
}

var (
	outsidePlace = regexp.MustCompile(`\w+://\S+|\bdb\d\b|[\s=:'"]/\w\S*`)
	usesSSH      = regexp.MustCompile(`\bssh|\bnas:`)
)

// checkPlaces keeps an example that has drifted from reaching beyond the scenario.
func checkPlaces(ts *testscript.TestScript, text string, pairs []string) {
	known := []string{"/dev/null", "_"}
	for pair := range slices.Chunk(pairs, 2) {
		known = append(known, pair[0], "_")
	}
	if place := outsidePlace.FindString(strings.NewReplacer(known...).Replace(text)); place != "" {
		ts.Fatalf("nothing stands in for %q", place)
	}
	if usesSSH.MatchString(text) && Of(ts).servers["sshd"] == nil {
		ts.Fatalf("this example needs sshd")
	}
}

func cmdExample(ts *testscript.TestScript, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: example FILE PAGE:HEADING:N [OLD=NEW...]")
	}
	all, err := codeblocks.Read(harness.Product.Checkout)
	ts.Check(err)
	i := slices.IndexFunc(all, func(e codeblocks.Block) bool { return e.Name == args[1] })
	if i < 0 {
		ts.Fatalf("the manual has no block %s", args[1])
	}
	text := all[i].Text
	var pairs []string
	for _, arg := range args[2:] {
		old, standIn, _ := strings.Cut(arg, "=")
		if !strings.Contains(text, old) {
			ts.Fatalf("%s has no %q", args[1], old)
		}
		pairs = append(pairs, old, standIn)
	}
	pairs = append(pairs, standIns(ts)...)
	if strings.HasPrefix(text, "$ ") {
		replay(ts, text, pairs)
		return
	}
	checkPlaces(ts, text, pairs)
	if !strings.HasPrefix(text, "#!") {
		// No pipefail: a reader's shell has none either.
		text = "#!/usr/bin/env bash\n" + text
	}
	text = strings.NewReplacer(pairs...).Replace(text)
	ts.Logf("%s", text)
	ts.Check(lab.WriteProgram(ts.MkAbs(args[0]), text))
}
