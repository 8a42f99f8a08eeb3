package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"syncpipe/internal/lab"
)

// A farRun is a pull that has printed its first record, with most of its tree unread.
type farRun struct {
	*process
	first    string
	ssh, far int // process ids
}

// farTree returns a workspace whose src is watched, and its number of entries.
func farTree(t *testing.T, files int) (*workspace, *watchedMount, int) {
	w, source := newWorkspace(t, lab.Self()), wideTree(1, files)
	w.write(t, "disk", source)
	must(t, lab.WriteProgram(w.at("shell"), "#!/bin/sh\necho $$ > '"+w.at("ssh.pid")+"'\nexec "+startFarSide(t, lab.Self())+` "$@"`))
	must(t, lab.WriteProgram(w.at("far"), "#!/bin/sh\necho $$ > '"+w.at("far.pid")+"'\nPATH='"+w.path+`' exec find-diff "$@"`))
	return w, watch(t, w.at("disk"), w.at("src"), 0), len(source)
}

func (w *workspace) startFarRun(t *testing.T, flags string) farRun {
	r := farRun{process: w.start(t, `exec find-diff -e ./shell --remote-bin "$WORK/far" `+flags+` "127.0.0.1:$WORK/src/" dst/`)}
	for !strings.Contains(r.first, `"type":"file"`) {
		r.first += r.readLine()
	}
	for name, pid := range map[string]*int{"ssh.pid": &r.ssh, "far.pid": &r.far} {
		text, err := os.ReadFile(w.at(name))
		must(t, err)
		*pid, err = strconv.Atoi(strings.TrimSpace(string(text)))
		must(t, err)
	}
	return r
}

func (r farRun) expectNothingLeft() {
	r.t.Helper()
	for deadline := time.Now().Add(hung); ; time.Sleep(10 * time.Millisecond) {
		// A process that has ended has no command line, even before it is reaped.
		ssh, _ := os.ReadFile("/proc/" + strconv.Itoa(r.ssh) + "/cmdline")
		far, _ := os.ReadFile("/proc/" + strconv.Itoa(r.far) + "/cmdline")
		if len(ssh)+len(far) == 0 {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatalf("still running: %q %q", ssh, far)
		}
	}
}

func TestStalledReaderStallsBothSidesPastTheTimeout(t *testing.T) {
	t.Parallel()
	w, mount, entries := farTree(t, 24000)
	const timeout = 4 * time.Second
	r := w.startFarRun(t, "--timeout "+timeout.String())
	mount.awaitStandstill()
	time.Sleep(timeout * 3 / 2)
	if seen := mount.awaitStandstill(); seen >= entries-2 {
		t.Errorf("with nobody reading, the far side went through all %d entries", seen)
	}
	rest := r.finish()
	if found := strings.Count(r.first+rest.stdout, `"op":"create"`); rest.status != 0 || found != entries {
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
		{"SIGTERM", "", func(r farRun) error { return r.cmd.Process.Signal(syscall.SIGTERM) }, 143, "interrupted"},
		{"Ctrl-C", "", func(r farRun) error { return r.signal(syscall.SIGINT) }, 130, "interrupted"},
		{"far side killed", "", func(r farRun) error { return syscall.Kill(r.far, syscall.SIGKILL) }, 2, "cut off"},
		{"ssh killed", "", func(r farRun) error { return syscall.Kill(r.ssh, syscall.SIGKILL) }, 2, "cut off"},
		{"far side frozen", "--timeout 3s", func(r farRun) error { return syscall.Kill(r.far, syscall.SIGSTOP) }, 2, "silent for 3s"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := w.startFarRun(t, test.flags)
			must(t, test.end(r))
			got := r.finish()
			if test.flags != "" {
				must(t, syscall.Kill(r.far, syscall.SIGCONT))
			}
			if got.status != test.status || !strings.Contains(got.stderr, test.message) || !strings.Contains(got.stdout, `"kind":"error"`) {
				t.Errorf("want status %d, %q and an error record, got %v", test.status, test.message, got)
			}
			r.expectNothingLeft()
		})
	}
	t.Run("stdout closed", func(t *testing.T) {
		r := w.startFarRun(t, "")
		must(t, r.stdout.Close())
		if got := r.wait(); got.status != 141 {
			t.Errorf("want status 141, got %v", got)
		}
		r.expectNothingLeft()
	})
	t.Run("SIGKILL", func(t *testing.T) {
		r := w.startFarRun(t, "")
		must(t, r.cmd.Process.Kill())
		r.expectNothingLeft()
	})
}
