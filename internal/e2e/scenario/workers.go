package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

// gatedBatch notes each part that starts. While the file "hold" exists, it lets
// a part after the fourth have three records, and then keeps it waiting.
const gatedBatch = `#!/bin/sh
echo "$PARALLEL_SEQ" >> '%[1]s/started'
if [ "$PARALLEL_SEQ" -le 4 ] || [ ! -e '%[1]s/hold' ]; then exec '%[2]s/batch' "$@"; fi
head -n 3
echo
echo $$ >> '%[1]s/held'
while [ -e '%[1]s/hold' ]; do sleep 0.1; done
exit 1
`

// foreignBatch is what a worker's own PATH finds.
const foreignBatch = "#!/bin/sh\necho 'batch accepts no parameters' >&2\nexit 1\n"

// cmdWorkers makes $WORKER_BIN, and what else the logins of the scenario's sshd need.
func cmdWorkers(ts *testscript.TestScript, _ []string) {
	Require(ts, []string{"parallel"})
	cmdSSHD(ts, nil)
	work, bin, home := ts.Getenv("WORK"), ts.MkAbs(".workers"), ts.MkAbs(".sshd")
	ts.Check(errors.Join(
		os.Mkdir(bin, 0o755),
		lab.WriteProgram(filepath.Join(bin, "batch"), fmt.Sprintf(gatedBatch, work, harness.Product.Bin)),
		lab.WriteProgram(filepath.Join(home, "batch"), foreignBatch),
		os.WriteFile(filepath.Join(home, ".bashrc"), []byte("PATH=$HOME:$PATH\n"), 0o644),
	))
	for _, name := range []string{"find-diff", "tblhash", "esdump", "apply"} {
		ts.Check(os.Symlink(filepath.Join(harness.Product.Bin, name), filepath.Join(bin, name)))
	}
	ts.Setenv("WORKER_BIN", bin)
	ts.Setenv("HOME", ts.MkAbs(".home"))
	ts.Check(os.MkdirAll(ts.Getenv("HOME"), 0o755))
}

// linesOf gives none for a file that is missing.
func linesOf(ts *testscript.TestScript, name string) []string {
	text, err := os.ReadFile(ts.MkAbs(name))
	if !errors.Is(err, os.ErrNotExist) {
		ts.Check(err)
	}
	return slices.Collect(strings.Lines(string(text)))
}

// finishedParts reads job.log for the logins at which each part has succeeded.
func finishedParts(ts *testscript.TestScript) (numbers, logins []string) {
	const seq, host, exit, signal = 0, 1, 6, 7
	for _, line := range linesOf(ts, "job.log") {
		if f := strings.Split(line, "\t"); len(f) > signal && f[exit] == "0" && f[signal] == "0" {
			numbers, logins = append(numbers, f[seq]), append(logins, f[host])
		}
	}
	slices.Sort(numbers)
	slices.Sort(logins)
	return numbers, slices.Compact(logins)
}

// cmdKillHalfWay runs a script that hands 8 parts to GNU parallel. It stops it
// when four are done and the rest of the slots are in the middle of theirs.
func cmdKillHalfWay(ts *testscript.TestScript, args []string) {
	const slots = 4
	if len(args) != 2 || unix.SignalNum(args[0]) == 0 {
		ts.Fatalf("usage: kill-half-way SIGNAL SCRIPT")
	} else if n := len(linesOf(ts, "parts.txt")); n != 8 {
		ts.Fatalf("parts.txt has %d parts, want 8", n)
	}
	ts.Check(os.WriteFile(ts.MkAbs("hold"), nil, 0o644))
	defer func() { ts.Check(os.Remove(ts.MkAbs("hold"))) }()

	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, ts.MkAbs(args[1]))
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), ts.Stdout(), ts.Stderr()
	cmd.Env = []string{"PATH=" + ts.Getenv("PATH"), "HOME=" + ts.Getenv("HOME"), "TMPDIR=" + ts.Getenv("TMPDIR")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, unix.SignalNum(args[0])) }
	defer kill()
	ts.Check(cmd.Start())
	func() {
		defer func() { kill(); ts.Logf("ended: %v", cmd.Wait()) }()
		Eventually(ts, func() bool {
			finished, _ := finishedParts(ts)
			return len(finished) == 4 && len(linesOf(ts, "held")) == slots
		})
	}()
	if _, logins := finishedParts(ts); len(logins) != 2 {
		ts.Fatalf("the parts ran at %q, want two logins", logins)
	}
	if args[0] == "SIGKILL" {
		return // parallel had no chance to stop its workers
	}
	for _, line := range linesOf(ts, "held") {
		pid, err := strconv.Atoi(strings.TrimSpace(line))
		ts.Check(err)
		Eventually(ts, func() bool { return harness.HasEnded(pid) })
	}
}

// cmdResumed checks that only the parts that kill-half-way cut short have run again.
func cmdResumed(ts *testscript.TestScript, _ []string) {
	started := strings.Fields(ts.ReadFile("started"))
	slices.Sort(started)
	if got, want := strings.Join(started, " "), "1 2 3 4 5 5 6 6 7 7 8 8"; got != want {
		ts.Fatalf("the parts that started are %s, want %s", got, want)
	}
	if finished, _ := finishedParts(ts); strings.Join(finished, " ") != "1 2 3 4 5 6 7 8" {
		ts.Fatalf("job.log has only %q as finished", finished)
	}
}
