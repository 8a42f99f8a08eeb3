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
	answer  func(path string, tries int) (Outcome, error)
	seen    []string
	settled bool
	// history has the paths that were tried, and a "." for each Settle.
	history string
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
		s.seen, s.history = append(s.seen, string(f.Path)), s.history+string(f.Path)
		outcome, err := s.answer(string(f.Path), strings.Count(strings.Join(s.seen, ""), string(f.Path)))
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

func (s *scripted) Settle(context.Context) error {
	s.settled, s.history = true, s.history+"."
	return nil
}

// play applies a record for each letter: a delete for a capital, a batch's end
// for a space, and an error record for "!". It returns the paths of the records that failed.
func play(t *testing.T, options Options, letters string, target *scripted) (failed string, err error) {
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
	options.Workers = 1
	synctest.Test(t, func(t *testing.T) { err = applyStream(t, options, &in, target, &out) })
	for line := range bytes.Lines(out.Bytes()) {
		f, _ := wire.Record{Head: wire.Head{Kind: wire.KindFile}, Raw: line}.File()
		failed += string(f.Path)
	}
	// Which of a batch's failures is printed first is no promise.
	sorted := []byte(failed)
	slices.Sort(sorted)
	return string(sorted), err
}

func applyStream(t *testing.T, options Options, in io.Reader, target Target, out io.Writer) error {
	w := wire.NewWriter(out, wire.Style{})
	applier := New(target, w, slog.New(slog.DiscardHandler), options)
	return errors.Join(applier.Run(t.Context(), t.Context(), wire.NewScanner(in, wire.Lines, 200)), w.Close(nil))
}

func TestNothingHeldCrossesARound(t *testing.T) {
	target := &scripted{answer: holding("a")}
	applier := New(target, wire.NewWriter(io.Discard, wire.Style{}), slog.New(slog.DiscardHandler), Options{Workers: 1})
	for _, path := range []string{"a", "b"} {
		target.settled = false
		in := strings.NewReader(`{"kind":"file","op":"create","path":"` + path + `"}` + "\n")
		if err := applier.Run(t.Context(), t.Context(), wire.NewScanner(in, wire.Lines, 200)); err != nil || !target.settled {
			t.Fatalf("the round of %s: error %v, settled %t", path, err, target.settled)
		}
	}
	summary := applier.Summary(true)
	if seen := strings.Join(target.seen, ""); seen != "aab" || summary.Counts.Create != 1 || summary.Repair.Failed != 1 {
		t.Errorf("the target saw %q; the summary is %q", seen, summary.Text())
	}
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
		options      Options
		in           string
		answer       func(path string, tries int) (Outcome, error)
		seen, failed string
		stops        bool
	}{
		"no deletes unasked": {Options{}, "aBc", fine, "ac", "", false},
		"max-delete":         {Options{Deletes: Deletes{Allowed: true, Most: &two}}, "Ab C Dd", fine, "AbCd", "D", false},

		"delete-after waits for the end":        {Options{Deletes: Deletes{Allowed: true, AfterInput: true, Most: &two}}, "Ab C d", fine, "bdAC", "", false},
		"delete-after does none past the limit": {Options{Deletes: Deletes{Allowed: true, AfterInput: true, Most: &two}}, "Ab C Ef", fine, "bf", "ACE", false},
		"delete-after needs the whole input":    {Options{Deletes: Deletes{Allowed: true, AfterInput: true}}, "Ab!", fine, "b", "A", true},
		"a later record cancels a waiting delete, which then doesn't count": {
			Options{Deletes: Deletes{Allowed: true, AfterInput: true, Most: &two}}, "ABC a", fine, "aBC", "", false,
		},
		"what an update removes gets the rest of the limit": {Options{Deletes: Deletes{Allowed: true, Most: &two}}, "mAB", removingMore, "mAB", "m", false},
		"what an update removes counts for delete-after":    {Options{Deletes: Deletes{Allowed: true, AfterInput: true, Most: &two}}, "m AB", removingMore, "m", "ABm", false},
		"what an update removes goes within the limit":      {Options{Deletes: Deletes{Allowed: true, Most: &two}}, "mA", removingMore, "mAm", "", false},
		"a held record has a last try before a later one":   {Options{Deletes: Deletes{Allowed: true}}, "Ab a", holding("A"), "AbAa", "", false},
		"the same within one batch":                         {Options{Deletes: Deletes{Allowed: true}}, "Aab", holding("A"), "AAab", "", false},
		"a delete that isn't allowed supersedes nothing":    {Options{}, "a A", holding("a"), "aa", "a", false},

		"only what failed is retried": {Options{Retries: 2}, "abc", func(path string, tries int) (Outcome, error) {
			if path == "b" && tries < 2 || path == "c" {
				return Retry(errInjected), nil
			}
			return Outcome{}, nil
		}, "abcbcc", "c", false},
		"a lost store ends the run": {Options{Retries: 1}, "ab c", func(string, int) (Outcome, error) {
			return Outcome{}, errInjected
		}, "aa", "ab", true},
		"a permanent error isn't retried": {Options{Retries: 5}, "a", func(string, int) (Outcome, error) {
			return Outcome{}, Permanent(errInjected)
		}, "a", "a", true},
		"held records come back by rank until none settles": {Options{}, "ab cd", func(path string, tries int) (Outcome, error) {
			if rank := strings.Index("cba", path); rank >= 0 && (tries == 1 || path == "b") {
				return Hold(uint32(rank), errInjected), nil
			}
			return Outcome{}, nil
		}, "abcd" + "cba" + "b", "b", false},
	} {
		t.Run(name, func(t *testing.T) {
			target := &scripted{answer: c.answer}
			failed, err := play(t, c.options, c.in, target)
			if !slices.Equal(target.seen, strings.Split(c.seen, "")) || failed != c.failed || (err != nil) != c.stops || !target.settled {
				t.Errorf("the target saw %v; %q failed; error %v; settled %t", target.seen, failed, err, target.settled)
			}
		})
	}
}
