package applier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A scripted target injects faults: it answers each path as told, given how
// often it has seen it.
type scripted struct {
	answer   func(path string, tries int) (Outcome, error)
	seen     []string
	finished bool
}

func (*scripted) Identify(_ context.Context, records []wire.Record) ([]Identity, error) {
	return identifyByPaths(records), nil
}

// identifyByPaths takes a letter for the same item in either case.
func identifyByPaths(records []wire.Record) []Identity {
	identities := make([]Identity, len(records))
	for i, rec := range records {
		f, _ := rec.File()
		for _, path := range f.Paths() {
			identities[i] = append(identities[i], spill.HashOf([]byte(strings.ToLower(path))))
		}
	}
	return identities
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

// play applies a record for each letter: a delete for a capital, a batch's end
// for a space, and an error record for "!". It returns the paths of the records that failed.
func play(t *testing.T, flags Flags, letters string, target *scripted) (failed string, err error) {
	t.Helper()
	var in, out bytes.Buffer
	for _, letter := range letters {
		switch {
		case letter == ' ':
			in.WriteString("\n")
		case letter == '!':
			in.WriteString(`{"kind":"error","message":"injected"}` + "\n")
		case letter < 'a':
			fmt.Fprintf(&in, `{"kind":"file","op":"delete","path":"%c"}`+"\n", letter)
		default:
			fmt.Fprintf(&in, `{"kind":"file","op":"create","path":"%c"}`+"\n", letter)
		}
	}
	synctest.Test(t, func(t *testing.T) { err = applyStream(t, Job{Flags: flags, Workers: 1}, &in, target, &out) })
	for line := range bytes.Lines(out.Bytes()) {
		f, _ := wire.Record{Head: wire.Head{Kind: wire.KindFile}, Raw: line}.File()
		failed += string(f.Path)
	}
	// Which of a batch's failures is printed first is no promise.
	sorted := []byte(failed)
	slices.Sort(sorted)
	return string(sorted), err
}

func newTestLedger(out *wire.Writer, log slog.Handler) *ledger {
	return &ledger{log: slog.New(log), out: out, framing: wire.Lines, applied: map[wire.Op]int64{}, skipped: map[string]int64{}}
}

func applyStream(t *testing.T, job Job, in io.Reader, target Target, out io.Writer) error {
	w := wire.NewWriter(out, wire.Style{})
	book := newTestLedger(w, slog.DiscardHandler)
	return errors.Join(job.applyAll(t.Context(), t.Context(), wire.NewScanner(in, wire.Lines, 200), target, book), w.Close(nil))
}

// holding holds these paths whenever it sees them.
func holding(paths string) func(string, int) (Outcome, error) {
	return func(path string, _ int) (Outcome, error) {
		if strings.Contains(paths, path) {
			return Hold(0, errInjected), nil
		}
		return Outcome{}, nil
	}
}

// removingMore has something to remove for the path m, the first time.
func removingMore(path string, tries int) (Outcome, error) {
	if path == "m" && tries == 1 {
		return AwaitDelete(errInjected), nil
	}
	return Outcome{}, nil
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

		"delete-after waits for the end":        {Flags{DeleteAfter: true, MaxDelete: &two}, "Ab C d", fine, "bdAC", "", false},
		"delete-after does none past the limit": {Flags{DeleteAfter: true, MaxDelete: &two}, "Ab C Ef", fine, "bf", "ACE", false},
		"delete-after needs the whole input":    {Flags{DeleteAfter: true}, "Ab!", fine, "b", "A", true},
		"delete-after beats delete":             {Flags{Delete: true, DeleteAfter: true}, "Ab", fine, "bA", "", false},
		"a later record cancels a waiting delete, which then doesn't count": {
			Flags{DeleteAfter: true, MaxDelete: &two}, "ABC a", fine, "aBC", "", false,
		},
		"what an update removes gets the rest of the limit": {Flags{Delete: true, MaxDelete: &two}, "mAB", removingMore, "mAB", "m", false},
		"what an update removes counts for delete-after":    {Flags{DeleteAfter: true, MaxDelete: &two}, "m AB", removingMore, "m", "ABm", false},
		"what an update removes goes within the limit":      {Flags{Delete: true, MaxDelete: &two}, "mA", removingMore, "mAm", "", false},
		"a held record has a last try before a later one":   {Flags{Delete: true}, "Ab a", holding("A"), "AbAa", "", false},
		"the same within one batch":                         {Flags{Delete: true}, "Aab", holding("A"), "AAab", "", false},
		"a delete that isn't allowed supersedes nothing":    {Flags{}, "a A", holding("a"), "aa", "a", false},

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
