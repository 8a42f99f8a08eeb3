package harness

import (
	"errors"
	"os/exec"
	"syscall"
)

// Bash returns the command that runs a line with pipefail.
func Bash(line string) []string {
	return []string{"bash", "-o", "pipefail", "-c", line}
}

// ExitStatus turns the result of running a command into what a shell would
// put in $?. The error is for a command that could not be run at all.
func ExitStatus(result error) (int, error) {
	exit, ok := errors.AsType[*exec.ExitError](result)
	if !ok {
		return 0, result
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return exit.ExitCode(), nil
}
