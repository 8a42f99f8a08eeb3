// Package child starts processes that outlive a first Ctrl-C, so that the work
// in flight can finish, but not their parent.
package child

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// killAfter is how long a child may take to obey SIGTERM, or to close its pipes.
const killAfter = 800 * time.Millisecond

// Command returns a command in a session of its own. The terminal's signals
// don't reach it, and a prompt fails instead of hanging. When ctx ends, it and
// all its descendants get SIGTERM.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := Foreground(ctx, name, args...)
	cmd.SysProcAttr.Setsid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// Foreground returns a command that shares the terminal, and so may prompt.
func Foreground(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = diesWithParent()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = killAfter
	return cmd
}
