package files

import (
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

const createA = `{"kind":"file","op":"create","path":"a"}` + "\n"

// Stdin stays open, so an apply that waited for more would never answer.
func TestApplyDoesNotHoldBackUnbatchedInput(t *testing.T) {
	t.Parallel()
	w := harness.NewWorkspace(t, lab.Self())
	w.Run(t, "mkdir src && touch src/a")
	p := w.Start(t, "exec apply files src/ dst/")
	p.Send(createA)
	p.Await(w.Has("dst/a"))
	harness.Must(t, p.Stdin.Close())
	if got := p.Finish(); got.Status != 0 {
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
			w := harness.NewWorkspace(t, lab.Self())
			w.Run(t, "mkdir src && touch src/a")
			// The command starts only when its stdout has no reader. A child that another test has just forked may still be one.
			p := w.Start(t, "(trap '' PIPE; while echo 2>/dev/null; do sleep 0.01; done); exec "+line)
			p.Send(createA + "\n")
			harness.Must(t, p.Stdout.Close())
			if got := p.Wait(); got.Status != 141 || got.Stderr != "" {
				t.Fatal(got)
			}
			w.ExpectSilence(t, "ls -A tmp")
		})
	}
}
