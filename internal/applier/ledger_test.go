package applier

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

func TestAFailureNamesItsItemOnce(t *testing.T) {
	const doc = `{"kind":"doc","op":"create","index":"users","id":"1"}`
	for _, c := range []struct {
		record, cause, want string
		namesItems          bool
	}{
		{doc, `document "1": no room`, `users "1": no room`, true},
		{doc, `it clashes with "1": no room`, `users "1": it clashes with "1": no room`, true},
		{doc, `document "1": no room`, `line 2: document "1": no room`, false},
		{`{"kind":"file","op":"create","path":"a b","type":"file"}`, "a b: no room", "a b: no room", true},
	} {
		rec, err := wire.Parse([]byte(c.record), 2)
		if err != nil {
			t.Fatal(err)
		}
		l := &ledger{out: wire.NewWriter(io.Discard, wire.Style{}), framing: wire.Lines, namesItems: c.namesItems}
		if got := l.describe(rec, errors.New(c.cause)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// The run's own error tells of the fault. Each record still goes to stdout with it.
func TestAFaultOfTheWholeTargetIsNotToldForEachRecord(t *testing.T) {
	for _, dryRun := range []bool{false, true} {
		target := &scripted{answer: func(path string, _ int) (Outcome, error) {
			if path == "a" {
				return Fail(errors.New("its own fault")), nil
			}
			return Outcome{}, Permanent(errors.New("the target is full"))
		}}
		record := func(path string) string { return `{"kind":"file","op":"create","path":"` + path + `"}` + "\n" }
		in := strings.NewReader(record("a") + "\n" + record("b") + record("c") + "\n")
		var out, log bytes.Buffer
		w := wire.NewWriter(&out, wire.Style{})
		applier := New(target, w, slog.New(slog.NewTextHandler(&log, nil)), Options{Workers: 1, DryRun: dryRun})
		err := errors.Join(applier.Run(t.Context(), t.Context(), wire.NewScanner(in, wire.Lines, 200)), w.Close(nil))
		if err == nil || err.Error() != "the target is full" || strings.Contains(log.String(), "full") || !strings.Contains(log.String(), "its own fault") {
			t.Errorf("it returned %v, and logged %s", err, &log)
		}
		if !dryRun && strings.Count(out.String(), "the target is full") != 2 {
			t.Errorf("it printed %s", &out)
		}
	}
}
