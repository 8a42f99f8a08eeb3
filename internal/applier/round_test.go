package applier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"syncpipe/internal/wire"
)

// A scripted target injects faults: it answers each path as told, given how
// often it has seen it.
type scripted struct {
	answer   func(path string, tries int) (Outcome, error)
	seen     []string
	finished bool
}

func (s *scripted) Apply(_ context.Context, batch Batch) ([]Outcome, error) {
	var outcomes []Outcome
	for _, rec := range batch.Records {
		f, _ := rec.File()
		s.seen = append(s.seen, string(f.Path))
		outcome, err := s.answer(string(f.Path), strings.Count(strings.Join(s.seen, ""), string(f.Path)))
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

func (s *scripted) Finish(context.Context) error {
	s.finished = true
	return nil
}

// play applies a record for each letter: a delete for a capital, and a batch's
// end for a space. It returns the paths of the records that failed.
func play(t *testing.T, flags Flags, letters string, target *scripted) (failed string, err error) {
	t.Helper()
	var in, out bytes.Buffer
	for _, letter := range letters {
		switch {
		case letter == ' ':
			in.WriteString("\n")
		case letter < 'a':
			fmt.Fprintf(&in, `{"kind":"file","op":"delete","path":"%c"}`+"\n", letter)
		default:
			fmt.Fprintf(&in, `{"kind":"file","op":"create","path":"%c"}`+"\n", letter)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		log, w := slog.New(slog.DiscardHandler), wire.NewWriter(&out, wire.Style{})
		r := &run{
			target: retrying{target, int(flags.Retries), log}, gate: gate{flags: flags}, held: newShelf(), abort: t.Context(), limits: inputLimits,
			ledger: &ledger{log: log, out: w, applied: map[wire.Op]int64{}, skipped: map[string]int64{}},
		}
		err = errors.Join(r.all(t.Context(), wire.NewScanner(&in, wire.Lines, 100), 1), w.Close(nil))
	})
	for line := range bytes.Lines(out.Bytes()) {
		f, _ := wire.Record{Head: wire.Head{Kind: wire.KindFile}, Raw: line}.File()
		failed += string(f.Path)
	}
	return failed, err
}

var errInjected = errors.New("injected")

func TestRun(t *testing.T) {
	two := int64(2)
	fine := func(string, int) (Outcome, error) { return Outcome{}, nil }
	for name, c := range map[string]struct {
		flags        Flags
		in           string
		answer       func(path string, tries int) (Outcome, error)
		seen, failed string
		stops        bool
	}{
		"no deletes unasked": {Flags{}, "aBc", fine, "ac", "", false},
		"max-delete":         {Flags{Delete: true, MaxDelete: &two}, "Ab C Dd", fine, "AbCd", "D", false},
		"only what failed is retried": {Flags{Retries: 2}, "abc", func(path string, tries int) (Outcome, error) {
			if path == "b" && tries < 2 || path == "c" {
				return Retry(errInjected), nil
			}
			return Outcome{}, nil
		}, "abcbcc", "c", false},
		"a lost store ends the run": {Flags{Retries: 1}, "ab c", func(string, int) (Outcome, error) {
			return Outcome{}, errInjected
		}, "aa", "ab", true},
		"a permanent error isn't retried": {Flags{Retries: 5}, "a", func(string, int) (Outcome, error) {
			return Outcome{}, Permanent(errInjected)
		}, "a", "a", true},
		"held records come back by rank until none settles": {Flags{}, "ab cd", func(path string, tries int) (Outcome, error) {
			if rank := strings.Index("cba", path); rank >= 0 && (tries == 1 || path == "b") {
				return Hold(uint32(rank), errInjected), nil
			}
			return Outcome{}, nil
		}, "abcd" + "cba" + "b", "b", false},
	} {
		t.Run(name, func(t *testing.T) {
			target := &scripted{answer: c.answer}
			failed, err := play(t, c.flags, c.in, target)
			if !slices.Equal(target.seen, strings.Split(c.seen, "")) || failed != c.failed || (err != nil) != c.stops || !target.finished {
				t.Errorf("the target saw %v; %q failed; error %v; finished %t", target.seen, failed, err, target.finished)
			}
		})
	}
}
