package harness

import (
	"context"
	"os/exec"
	"strconv"
	"time"
)

// Await polls until the condition holds, and reports false if that takes too long.
func Await(condition func() bool) bool {
	// InnoDB refreshes its tables in information_schema only after 0.1 s without a reader.
	for deadline := time.Now().Add(Hung / 2); !condition(); time.Sleep(125 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// HasEnded reports whether a process has ended, even if nothing has reaped it yet.
func HasEnded(pid int) bool {
	state, _ := exec.CommandContext(context.Background(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails if there is none
	return len(state) == 0 || state[0] == 'Z'
}
