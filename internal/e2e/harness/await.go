package harness

import (
	"context"
	"os/exec"
	"strconv"
	"time"
)

// Await polls until the condition holds, and reports false if patience ends first.
func Await(patience time.Duration, condition func() bool) bool {
	for end, pause := time.Now().Add(patience), time.Millisecond; !condition(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// HasEnded reports whether a process has ended, even if nothing has reaped it yet.
func HasEnded(pid int) bool {
	state, _ := exec.CommandContext(context.Background(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails if there is none
	return len(state) == 0 || state[0] == 'Z'
}
