package e2e

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/lab"
)

func cmdSh(ts *testscript.TestScript, args []string) {
	expectStatus(ts, 0, bash(strings.Join(args, " ")))
}

func cmdStatus(ts *testscript.TestScript, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: status N LINE...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	expectStatus(ts, want, bash(strings.Join(args[1:], " ")))
}

func cmdAsUser(ts *testscript.TestScript, _ []string) {
	s := scenarioOf(ts)
	account, err := lab.Ordinary()
	if err != nil {
		s.lacks(ts, err)
	}
	ts.Check(account.Own(ts.Getenv("WORK")))
	s.account = account
}

func bash(line string) []string {
	return []string{"bash", "-o", "pipefail", "-c", line}
}

func expectStatus(ts *testscript.TestScript, want int, argv []string) {
	argv = scenarioOf(ts).account.Argv(argv...)
	got, err := exitStatus(ts.Exec(argv[0], argv[1:]...))
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// exitStatus turns the result of running a command into what a shell would
// put in $?. The error is for a command that could not be run at all.
func exitStatus(result error) (int, error) {
	exit, ok := errors.AsType[*exec.ExitError](result)
	if !ok {
		return 0, result
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return exit.ExitCode(), nil
}
