package lab

import (
	"os"
	"syscall"
)

// WriteProgram writes a script that can be run at once.
func WriteProgram(path, script string) error {
	// A child forked meanwhile would inherit the open file, and until that
	// child execs, running the script would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o755)
}
