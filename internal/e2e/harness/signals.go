package harness

import (
	"syscall"
	"testing"
)

// ForEachSignal runs test with SIGINT and with SIGTERM, side by side.
func ForEachSignal(t *testing.T, test func(*testing.T, syscall.Signal)) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			test(t, signal)
		})
	}
}

// ExpectInterrupted checks the exit status, and that the output cannot pass for whole.
func ExpectInterrupted(t *testing.T, got Outcome, signal syscall.Signal) {
	t.Helper()
	records, err := ParseRecords(got.Stdout)
	Must(t, err)
	if got.Status != 128+int(signal) || len(records) == 0 || records[len(records)-1].Kind != "error" {
		t.Fatalf("want status %d and an error record last, got %v", 128+int(signal), got)
	}
}
