package scenario

import (
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

func cmdSh(ts *testscript.TestScript, args []string) {
	ExpectStatus(ts, 0, harness.Bash(strings.Join(args, " ")))
}

func cmdStatus(ts *testscript.TestScript, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: status N LINE...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	ExpectStatus(ts, want, harness.Bash(strings.Join(args[1:], " ")))
}

func cmdAsUser(ts *testscript.TestScript, _ []string) {
	s := Of(ts)
	account, err := lab.Ordinary()
	if err != nil {
		s.Lacks(ts, err)
	}
	ts.Check(account.Own(ts.Getenv("WORK")))
	s.account = account
}

// ExpectStatus runs a command as the scenario's account. It must exit with that status.
func ExpectStatus(ts *testscript.TestScript, want int, argv []string) {
	argv = Of(ts).account.Argv(argv...)
	got, err := harness.ExitStatus(ts.Exec(argv[0], argv[1:]...))
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// Require skips the rest of the scenario unless all the prerequisites are at hand.
func Require(ts *testscript.TestScript, prerequisites []string) {
	for _, prerequisite := range prerequisites {
		if err := harness.Probe(prerequisite); err != nil {
			Of(ts).Lacks(ts, err)
		}
	}
}

// Lacks ends the scenario for want of a prerequisite.
func (s *State) Lacks(ts *testscript.TestScript, why error) {
	if harness.MaySkip() {
		s.T.Skip(why)
	}
	ts.Fatalf("CI must run every test: %v", why)
}
