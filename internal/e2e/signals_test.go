package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"syncpipe/internal/lab"
)

// heldRsync writes its process id to "held" when it is to copy a list, and goes
// on only once "release" exists, or the workspace no longer does.
const heldRsync = `#!/bin/sh
case "$*" in *files-from*)
	echo $$ > "$WORK/pid.$$" && mv "$WORK/pid.$$" "$WORK/held"
	while [ -d "$WORK" ] && [ ! -e "$WORK/release" ]; do sleep 0.02; done
esac
exec rsync "$@"
`

func forEachSignal(t *testing.T, test func(*testing.T, syscall.Signal)) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			test(t, signal)
		})
	}
}

// expectInterrupted checks the exit status, and that the output cannot pass for whole.
func expectInterrupted(t *testing.T, got outcome, signal syscall.Signal) {
	t.Helper()
	records, err := parseRecords(got.stdout)
	must(t, err)
	if got.status != 128+int(signal) || len(records) == 0 || records[len(records)-1].Kind != "error" {
		t.Fatalf("want status %d and an error record last, got %v", 128+int(signal), got)
	}
}

// startHeldApply returns when apply has a batch in flight.
func startHeldApply(t *testing.T) (*workspace, *process) {
	t.Helper()
	w := newWorkspace(t, lab.Self())
	w.run(t, "mkdir src && echo content > src/a")
	must(t, lab.WriteProgram(w.at("held-rsync"), heldRsync))
	p := w.start(t, `exec apply files --rsync "$WORK/held-rsync" src/ dst/`)
	p.send(createA + "\n")
	p.await(w.has("held"))
	return w, p
}

func TestFirstSignalLetsApplyFinishItsBatch(t *testing.T) {
	t.Parallel()
	forEachSignal(t, func(t *testing.T, signal syscall.Signal) {
		w, p := startHeldApply(t)
		must(t, p.signal(signal))
		w.run(t, "touch release")
		expectInterrupted(t, p.finish(), signal)
		w.expectSilence(t, "diff src/a dst/a && ls -A tmp")
	})
}

func TestSecondSignalStopsApplyAndItsRsync(t *testing.T) {
	t.Parallel()
	forEachSignal(t, func(t *testing.T, signal syscall.Signal) {
		w, p := startHeldApply(t)
		// Signals that arrive together count as one, so keep sending.
		p.await(func() bool { return p.hasExited() || p.signal(signal) != nil })
		if got := p.finish(); got.status != 128+int(signal) || w.has("dst/a")() {
			t.Fatalf("want status %d and no copy, got %v", 128+int(signal), got)
		}
		held, err := os.ReadFile(w.at("held"))
		must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(held)))
		must(t, err)
		if syscall.Kill(pid, 0) == nil {
			t.Fatal("apply left its rsync running")
		}
	})
}

func TestSignalEndsBatchWithAnErrorRecord(t *testing.T) {
	t.Parallel()
	forEachSignal(t, func(t *testing.T, signal syscall.Signal) {
		p := newWorkspace(t, lab.Self()).start(t, "exec batch -n 1")
		p.send(createA)
		p.readLine()
		must(t, p.signal(signal))
		expectInterrupted(t, p.finish(), signal)
	})
}

func TestSignalEndsTheFinderWithAnErrorRecord(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, lab.Self())
	w.write(t, "src", wideTree(50, 100))
	for _, engine := range []string{"walk", "rsync"} {
		t.Run(engine, func(t *testing.T) {
			forEachSignal(t, func(t *testing.T, signal syscall.Signal) {
				// The records do not fit in the pipe, so the finder is still at work.
				p := w.start(t, "exec find-diff --engine="+engine+" src/ dst/")
				p.readLine()
				must(t, p.signal(signal))
				expectInterrupted(t, p.finish(), signal)
			})
		})
	}
}
