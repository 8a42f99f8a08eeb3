package e2e

import (
	"testing"

	"syncpipe/internal/lab"
)

// In these tests stdin stays open, so a stage that waited for more would never answer.

const createA = `{"kind":"file","op":"create","path":"a"}` + "\n"

func TestLoneRecordLeavesBatchAfterTheTimeout(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"plain": "batch -n 1000 -t 50ms",
		"zstd":  "batch -n 1000 -t 50ms -z | batch -n 1",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newWorkspace(t, lab.Self()).start(t, line)
			for range 2 { // the timer must start anew for each batch
				p.send(createA)
				if got := p.readLine() + p.readLine(); got != createA+"\n" {
					t.Fatalf("got %q, want the record and an empty line", got)
				}
			}
			must(t, p.stdin.Close())
			if got := p.finish(); got.status != 0 || got.stdout != "" {
				t.Fatalf("at the end of input: %v", got)
			}
		})
	}
}

func TestApplyDoesNotHoldBackUnbatchedInput(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, lab.Self())
	w.run(t, "mkdir src && touch src/a")
	p := w.start(t, "exec apply files src/ dst/")
	p.send(createA)
	p.await(w.has("dst/a"))
	must(t, p.stdin.Close())
	if got := p.finish(); got.status != 0 {
		t.Fatal(got)
	}
}

func TestClosedStdoutEndsQuietlyWith141(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"walk":          "find-diff src/ dst/",
		"rsync":         "find-diff --engine=rsync src/ dst/",
		"batch":         "batch -n 1",
		"batch command": "batch -n 1 -- cat",
		"apply":         "apply files --dry-run src/ dst/",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, lab.Self())
			w.run(t, "mkdir src && touch src/a")
			// The read keeps the command from starting until its stdout has no reader.
			p := w.start(t, "read -r; exec "+line)
			must(t, p.stdout.Close())
			p.send("go\n" + createA + "\n")
			if got := p.wait(); got.status != 141 || got.stderr != "" {
				t.Fatal(got)
			}
			w.expectSilence(t, "ls -A tmp")
		})
	}
}
