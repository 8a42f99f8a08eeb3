package files

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"syncpipe/internal/e2e/harness"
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

// startHeldApply returns when apply has a batch in flight.
func startHeldApply(t *testing.T) (*harness.Workspace, *harness.Process) {
	t.Helper()
	w := harness.NewWorkspace(t, lab.Self())
	w.Run(t, "mkdir src && echo content > src/a")
	harness.Must(t, lab.WriteProgram(w.At("held-rsync"), heldRsync))
	p := w.Start(t, `exec apply files --rsync "$WORK/held-rsync" src/ dst/`)
	p.Send(createA + "\n")
	p.Await(w.Has("held"))
	return w, p
}

func TestFirstSignalLetsApplyFinishItsBatch(t *testing.T) {
	t.Parallel()
	harness.ForEachSignal(t, func(t *testing.T, signal syscall.Signal) {
		w, p := startHeldApply(t)
		harness.Must(t, p.Signal(signal))
		w.Run(t, "touch release")
		harness.ExpectInterrupted(t, p.Finish(), signal)
		w.ExpectSilence(t, "diff src/a dst/a && ls -A tmp")
	})
}

func TestSecondSignalStopsApplyAndItsRsync(t *testing.T) {
	t.Parallel()
	harness.ForEachSignal(t, func(t *testing.T, signal syscall.Signal) {
		w, p := startHeldApply(t)
		// Signals that arrive together count as one, so keep sending.
		p.Await(func() bool { return p.HasExited() || p.Signal(signal) != nil })
		if got := p.Finish(); got.Status != 128+int(signal) || w.Has("dst/a")() {
			t.Fatalf("want status %d and no copy, got %v", 128+int(signal), got)
		}
		held, err := os.ReadFile(w.At("held"))
		harness.Must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(held)))
		harness.Must(t, err)
		// apply waits only a moment for its children, and a busy machine may take longer to end them.
		if !harness.Await(harness.Hung/2, func() bool { return harness.HasEnded(pid) }) {
			t.Fatal("apply left its rsync running")
		}
	})
}

func TestSignalEndsTheFinderWithAnErrorRecord(t *testing.T) {
	t.Parallel()
	w := harness.NewWorkspace(t, lab.Self())
	w.Write(t, "src", wideTree(50, 100))
	for _, engine := range []string{"walk", "rsync"} {
		t.Run(engine, func(t *testing.T) {
			harness.ForEachSignal(t, func(t *testing.T, signal syscall.Signal) {
				// The records do not fit in the pipe, so the finder is still at work.
				p := w.Start(t, "exec find-diff --engine="+engine+" src/ dst/")
				p.ReadLine()
				harness.Must(t, p.Signal(signal))
				harness.ExpectInterrupted(t, p.Finish(), signal)
			})
		})
	}
}
