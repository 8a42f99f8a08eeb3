package files

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

// A farRun is a pull that has printed its first record, with most of its tree unread.
type farRun struct {
	*harness.Process
	first    string
	ssh, far int // process ids
}

// farTree returns a workspace whose src is watched, and its number of entries.
func farTree(t *testing.T, files int) (*harness.Workspace, *watchedMount, int) {
	w, source := harness.NewWorkspace(t, lab.Self()), wideTree(1, files)
	w.Write(t, "disk", source)
	harness.Must(t, lab.WriteProgram(w.At("shell"), "#!/bin/sh\necho $$ > '"+w.At("ssh.pid")+"'\nexec "+startFarSide(t, lab.Self())+` "$@"`))
	harness.Must(t, lab.WriteProgram(w.At("far"), "#!/bin/sh\necho $$ > '"+w.At("far.pid")+"'\nPATH='"+w.Path+`' exec find-diff "$@"`))
	return w, watch(t, w.At("disk"), w.At("src"), 0), len(source)
}

func startFarRun(t *testing.T, w *harness.Workspace, flags string) farRun {
	r := farRun{Process: w.Start(t, `exec find-diff -e ./shell --remote-bin "$WORK/far" `+flags+` "127.0.0.1:$WORK/src/" dst/`)}
	for !strings.Contains(r.first, `"type":"file"`) {
		r.first += r.ReadLine()
	}
	for name, pid := range map[string]*int{"ssh.pid": &r.ssh, "far.pid": &r.far} {
		text, err := os.ReadFile(w.At(name))
		harness.Must(t, err)
		*pid, err = strconv.Atoi(strings.TrimSpace(string(text)))
		harness.Must(t, err)
	}
	return r
}

func (r farRun) expectNothingLeft() {
	r.T.Helper()
	for deadline := time.Now().Add(harness.Hung); ; time.Sleep(10 * time.Millisecond) {
		// A process that has ended has no command line, even before it is reaped.
		ssh, _ := os.ReadFile("/proc/" + strconv.Itoa(r.ssh) + "/cmdline")
		far, _ := os.ReadFile("/proc/" + strconv.Itoa(r.far) + "/cmdline")
		if len(ssh)+len(far) == 0 {
			return
		} else if time.Now().After(deadline) {
			r.T.Fatalf("still running: %q %q", ssh, far)
		}
	}
}

func TestStalledReaderStallsBothSidesPastTheTimeout(t *testing.T) {
	t.Parallel()
	w, mount, entries := farTree(t, 24000)
	const timeout = 8 * time.Second // the login must fit in it
	r := startFarRun(t, w, "--timeout "+timeout.String())
	mount.awaitStandstill()
	time.Sleep(timeout + 3*time.Second)
	if seen := mount.awaitStandstill(); seen >= entries-2 {
		t.Errorf("with nobody reading, the far side went through all %d entries", seen)
	}
	rest := r.Finish()
	if found := strings.Count(r.first+rest.Stdout, `"op":"create"`); rest.Status != 0 || found != entries {
		t.Errorf("once read, it gave %d records of %d: %v", found, entries, rest)
	}
	r.expectNothingLeft()
}

func TestRemoteWalkLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	w, _, _ := farTree(t, 20000)
	for _, test := range []struct {
		name, flags string
		end         func(farRun) error
		status      int
		message     string
	}{
		{"SIGTERM", "", func(r farRun) error { return r.Cmd.Process.Signal(syscall.SIGTERM) }, 143, "interrupted"},
		{"Ctrl-C", "", func(r farRun) error { return r.Signal(syscall.SIGINT) }, 130, "interrupted"},
		{"far side killed", "", func(r farRun) error { return syscall.Kill(r.far, syscall.SIGKILL) }, 2, "cut off"},
		{"ssh killed", "", func(r farRun) error { return syscall.Kill(r.ssh, syscall.SIGKILL) }, 2, "cut off"},
		{"far side frozen", "--timeout 8s", func(r farRun) error { return syscall.Kill(r.far, syscall.SIGSTOP) }, 2, "silent for 8s"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := startFarRun(t, w, test.flags)
			harness.Must(t, test.end(r))
			got := r.Finish()
			if test.flags != "" {
				harness.Must(t, syscall.Kill(r.far, syscall.SIGCONT))
			}
			if got.Status != test.status || !strings.Contains(got.Stderr, test.message) || !strings.Contains(got.Stdout, `"kind":"error"`) {
				t.Errorf("want status %d, %q and an error record, got %v", test.status, test.message, got)
			}
			r.expectNothingLeft()
		})
	}
	t.Run("stdout closed", func(t *testing.T) {
		r := startFarRun(t, w, "")
		harness.Must(t, r.Stdout.Close())
		if got := r.Wait(); got.Status != 141 {
			t.Errorf("want status 141, got %v", got)
		}
		r.expectNothingLeft()
	})
	t.Run("SIGKILL", func(t *testing.T) {
		r := startFarRun(t, w, "")
		harness.Must(t, r.Cmd.Process.Kill())
		r.expectNothingLeft()
	})
}
