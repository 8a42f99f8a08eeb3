package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// A workspace is to a Go test what $WORK is to a scenario.
type workspace struct {
	dir     string
	account lab.Account
	path    string   // $PATH
	env     []string // more variables
}

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func newWorkspace(t failer, account lab.Account) *workspace {
	t.Helper()
	// Not t.TempDir: only its maker may enter it, and it cannot remove read-only directories.
	dir, err := os.MkdirTemp("", "syncpipe-")
	must(t, err)
	t.Cleanup(func() { must(t, tree.Remove(dir)) })
	w := &workspace{dir: dir, account: account, path: product.Path()}
	must(t, os.Mkdir(w.at("tmp"), 0o755))
	must(t, account.Own(dir))
	return w
}

func (w *workspace) at(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(t failer, name string, content tree.Tree) {
	t.Helper()
	must(t, content.Write(w.at(name)))
	must(t, w.account.Own(w.at(name)))
}

// command prepares a line of bash, in which args are "$@".
func (w *workspace) command(ctx context.Context, line string, args ...string) *exec.Cmd {
	argv := w.account.Argv(append(append(bash(line), "bash"), args...)...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = w.dir
	cmd.Env = []string{"PATH=" + w.path, "TMPDIR=" + w.at("tmp"), "WORK=" + w.dir}
	cmd.Env = append(cmd.Env, w.env...)
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %.2000s\nstderr: %.2000s", o.status, o.stdout, o.stderr)
}

// try runs a line whose exit status is for the caller to judge.
func (w *workspace) try(t failer, line string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := w.command(t.Context(), line, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	status, err := exitStatus(cmd.Run())
	must(t, err)
	return outcome{status, stdout.String(), stderr.String()}
}

// run returns the stdout of a line that must succeed.
func (w *workspace) run(t failer, line string, args ...string) string {
	t.Helper()
	got := w.try(t, line, args...)
	if got.status != 0 {
		t.Fatalf("%s %q: %v", line, args, got)
	}
	return got.stdout
}

// expectSilence is for lines that print what is wrong.
func (w *workspace) expectSilence(t *testing.T, line string, args ...string) {
	t.Helper()
	if stdout := w.run(t, line, args...); stdout != "" {
		t.Fatalf("%s %q printed:\n%.2000s", line, args, stdout)
	}
}
