package general

import (
	"syscall"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

func TestSignalEndsBatchWithAnErrorRecord(t *testing.T) {
	t.Parallel()
	harness.ForEachSignal(t, func(t *testing.T, signal syscall.Signal) {
		p := harness.NewWorkspace(t, lab.Self()).Start(t, "exec batch -n 1")
		p.Send(oneRecord)
		p.ReadLine()
		harness.Must(t, p.Signal(signal))
		harness.ExpectInterrupted(t, p.Finish(), signal)
	})
}

const oneRecord = `{"kind":"file","op":"create","path":"a"}` + "\n"

// Stdin stays open, so a batch that waited for more would never answer.
func TestLoneRecordLeavesBatchAfterTheTimeout(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"plain": "batch -n 1000 -t 50ms",
		"zstd":  "batch -n 1000 -t 50ms -z | batch -n 1",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.NewWorkspace(t, lab.Self()).Start(t, line)
			for range 2 { // the timer must start anew for each batch
				p.Send(oneRecord)
				if got := p.ReadLine() + p.ReadLine(); got != oneRecord+"\n" {
					t.Fatalf("got %q, want the record and an empty line", got)
				}
			}
			harness.Must(t, p.Stdin.Close())
			if got := p.Finish(); got.Status != 0 || got.Stdout != "" {
				t.Fatalf("at the end of input: %v", got)
			}
		})
	}
}
