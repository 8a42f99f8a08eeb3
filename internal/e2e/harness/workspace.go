package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// A Workspace is to a Go test what $WORK is to a scenario.
type Workspace struct {
	Dir     string
	Account lab.Account
	Path    string   // $PATH
	Env     []string // more variables
}

// Failer is what *testing.T and *rapid.T have in common.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// Must ends the test if there is an error.
func Must(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// NewWorkspace makes a folder for the account, which is removed when the test ends.
func NewWorkspace(t Failer, account lab.Account) *Workspace {
	t.Helper()
	// Not t.TempDir: only its maker may enter it, and it cannot remove read-only directories.
	dir, err := os.MkdirTemp("", "syncpipe-")
	Must(t, err)
	t.Cleanup(func() { Must(t, tree.Remove(dir)) })
	w := &Workspace{Dir: dir, Account: account, Path: Product.Path()}
	Must(t, os.Mkdir(w.At("tmp"), 0o755))
	Must(t, account.Own(dir))
	return w
}

// At returns the path of a file in the workspace.
func (w *Workspace) At(name string) string { return filepath.Join(w.Dir, name) }

// Write makes a tree under that name, which the workspace's account owns.
func (w *Workspace) Write(t Failer, name string, content tree.Tree) {
	t.Helper()
	Must(t, content.Write(w.At(name)))
	Must(t, w.Account.Own(w.At(name)))
}

// command prepares a line of bash, in which args are "$@".
func (w *Workspace) command(ctx context.Context, line string, args ...string) *exec.Cmd {
	argv := w.Account.Argv(append(append(Bash(line), "bash"), args...)...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = w.Dir
	cmd.Env = []string{"PATH=" + w.Path, "TMPDIR=" + w.At("tmp"), "WORK=" + w.Dir}
	cmd.Env = append(cmd.Env, w.Env...)
	return cmd
}

// Outcome is how a line of bash ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

func (o Outcome) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %.2000s\nstderr: %.2000s", o.Status, o.Stdout, o.Stderr)
}

// Try runs a line whose exit status is for the caller to judge.
func (w *Workspace) Try(t Failer, line string, args ...string) Outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := w.command(t.Context(), line, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	status, err := ExitStatus(cmd.Run())
	Must(t, err)
	return Outcome{Status: status, Stdout: stdout.String(), Stderr: stderr.String()}
}

// Run returns the stdout of a line that must succeed.
func (w *Workspace) Run(t Failer, line string, args ...string) string {
	t.Helper()
	got := w.Try(t, line, args...)
	if got.Status != 0 {
		t.Fatalf("%s %q: %v", line, args, got)
	}
	return got.Stdout
}

// ExpectSilence is for lines that print what is wrong.
func (w *Workspace) ExpectSilence(t *testing.T, line string, args ...string) {
	t.Helper()
	if stdout := w.Run(t, line, args...); stdout != "" {
		t.Fatalf("%s %q printed:\n%.2000s", line, args, stdout)
	}
}

// Has returns a test of whether the file exists.
func (w *Workspace) Has(name string) func() bool {
	return func() bool {
		_, err := os.Lstat(w.At(name))
		return err == nil
	}
}

// Within is Try with a deadline, at which it kills all the line's processes and says so.
func (w *Workspace) Within(t Failer, limit time.Duration, line string, args ...string) (got Outcome, killed bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := w.command(ctx, line, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	status, err := ExitStatus(cmd.Run())
	Must(t, err)
	return Outcome{Status: status, Stdout: stdout.String(), Stderr: stderr.String()}, ctx.Err() != nil
}

// Ends is Try for a line that random input might keep from ending.
func (w *Workspace) Ends(t Failer, line string, args ...string) Outcome {
	t.Helper()
	got, killed := w.Within(t, Hung, line, args...)
	if killed {
		t.Fatalf("%s %q hangs: %v", line, args, got)
	}
	return got
}

// Succeeds is Run for such a line.
func (w *Workspace) Succeeds(t Failer, line string, args ...string) string {
	t.Helper()
	got := w.Ends(t, line, args...)
	if got.Status != 0 {
		t.Fatalf("%s %q: %v", line, args, got)
	}
	return got.Stdout
}
