package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/cli/manual"
	"syncpipe/internal/e2e/harness"
)

// A grammarWalk is what the commands job, effect and walked share.
type grammarWalk struct {
	job string
	// plain is what the job showed without a flag, or "" if it has yet to run.
	plain string
	// shown holds the flags that have had an effect.
	shown []string
}

var (
	programNames = []string{"find-diff", "tblhash", "esdump", "batch", "apply"}

	// notHonoured is what a command says of an argument that it does not carry out.
	notHonoured = regexp.MustCompile(`(?m)no effect|is ignored|see [a-z -]*--help\)?$`)
	// neverHonoured is a row of the table in docs/arguments.md.
	neverHonoured = regexp.MustCompile("(?m)^\\| `(--[a-z.-]+)` \\| always \\|")
	refused       = regexp.MustCompile(`(?m)^status 2$`)
)

func cmdJob(ts *testscript.TestScript, line []string) {
	walk := &Of(ts).walk
	walk.job, walk.plain = strings.Join(line, " "), ""
}

// observe runs the job with these words, and returns all that can be seen of it.
func (w *grammarWalk) observe(ts *testscript.TestScript, words ...string) string {
	s := Of(ts)
	argv := s.account.Argv(slices.Concat(harness.Bash(w.job), []string{"bash"}, words)...)
	status, err := harness.ExitStatus(ts.Exec(argv[0], argv[1:]...))
	ts.Check(err)
	seen := fmt.Sprintf("%s\n%s\nstatus %d\n", ts.ReadFile("stdout"), ts.ReadFile("stderr"), status)
	if s.Requests != nil {
		seen += s.Requests()
	}
	return seen
}

func cmdEffect(ts *testscript.TestScript, removes bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: [!] effect FLAG [WORD...] PATTERN")
	}
	words, text := args[:len(args)-1], args[len(args)-1]
	pattern, err := regexp.Compile("(?m)" + text)
	ts.Check(err)
	walk := &Of(ts).walk
	if walk.plain == "" {
		walk.plain = walk.observe(ts)
	}
	flagged := walk.observe(ts, words...)
	switch {
	case notHonoured.MatchString(flagged) && words[0] != "--help" && words[0] != "--version":
		ts.Fatalf("%s was not honoured:\n%.3000s", words[0], flagged)
	case pattern.MatchString(walk.plain) != removes:
		ts.Fatalf("without %s, a match of %#q is %t:\n%.3000s", words[0], text, !removes, walk.plain)
	case pattern.MatchString(flagged) == removes:
		ts.Fatalf("with %s, a match of %#q is %t:\n%.3000s", words[0], text, removes, flagged)
	}
	flag, _, _ := strings.Cut(words[0], "=")
	walk.shown = append(walk.shown, flag)
}

func cmdWalked(ts *testscript.TestScript, command []string) {
	walk := &Of(ts).walk
	excused := flagsWithoutEffect(ts)
	var unproven []string
	for _, option := range grammarOf(ts, command).Options {
		flag := "--" + option.Long
		if !slices.Contains(walk.shown, flag) && !slices.Contains(excused, flag) {
			unproven = append(unproven, flag)
		}
		mayBeEmpty := option.Value == "" || strings.HasSuffix(flag, "password")
		if mayBeEmpty {
			continue
		}
		seen := walk.observe(ts, flag+"=")
		if !refused.MatchString(seen) && !strings.Contains(seen, flag+" has no effect") {
			ts.Fatalf("an empty %s is accepted without a word:\n%.3000s", flag, seen)
		}
	}
	if len(unproven) > 0 {
		ts.Fatalf("nothing shows that these have an effect: %s", strings.Join(unproven, " "))
	}
	if !slices.Contains(walk.shown, "--") {
		if seen := walk.observe(ts, "--", "--verbose"); !refused.MatchString(seen) {
			ts.Fatalf("a word after -- is accepted, and nothing shows its effect:\n%.3000s", seen)
		}
	}
	// Or the refusals above would prove nothing.
	if seen := walk.observe(ts); refused.MatchString(seen) || notHonoured.MatchString(seen) {
		ts.Fatalf("the job must run cleanly without a flag:\n%.3000s", seen)
	}
	walk.shown = nil
}

func flagsWithoutEffect(ts *testscript.TestScript) (flags []string) {
	page, err := os.ReadFile(filepath.Join(harness.Product.Checkout, "docs", "arguments.md"))
	ts.Check(err)
	for _, row := range neverHonoured.FindAllSubmatch(page, -1) {
		flags = append(flags, string(row[1]))
	}
	return flags
}

// grammarOf asks a program, one of its subcommands, or a front end for its flags.
func grammarOf(ts *testscript.TestScript, command []string) manual.Page {
	if !slices.Contains(programNames, command[0]) {
		var programs []manual.Page
		for _, name := range programNames {
			programs = append(programs, grammarOf(ts, []string{name}))
		}
		ts.Check(ts.Exec(command[0], "--help"))
		page, err := manual.FromHelp(command[0], ts.ReadFile("stdout"), programs)
		ts.Check(err)
		return page
	}
	ts.Check(ts.Exec(command[0], "--describe"))
	var page manual.Page
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &page))
	if len(command) == 1 {
		return page
	}
	i := slices.IndexFunc(page.Commands, func(p manual.Page) bool { return p.Name == command[1] })
	if i < 0 {
		ts.Fatalf("%s has no subcommand %s", command[0], command[1])
	}
	return page.Commands[i]
}
