package applier

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/wire"
)

// inRounds spells a stream. A letter is a create, a capital a delete, and "~" makes the next one a restatement.
// "." closes a round, "?" as incomplete and "=" as confirmed; "," starts the next without closing it.
func inRounds(letters string) string {
	var stream []byte
	round, restated := int64(1), false
	for _, letter := range letters {
		switch letter {
		case '~':
			restated = true
		case '.', '?', '=':
			stream = append(stream, wire.RoundEnd{Number: round, Incomplete: letter == '?', Confirmed: letter == '='}.Line()...)
			round++
		case ',':
			round++
		default:
			file := wire.File{Op: wire.Create, Path: wire.Bytes(letter)}
			if letter < 'a' {
				file.Op = wire.Delete
			}
			stream = append(wire.InRound{Difference: file, Round: round, Restated: restated}.AppendJSON(stream), '\n')
			restated = false
		}
	}
	return string(stream)
}

// byName holds h, always fails x, and fails f the first time.
func byName(path string, tries int) (Outcome, error) {
	switch {
	case path == "h" && tries == 1:
		return Hold(0, errors.New("not yet")), nil
	case path == "x" || path == "f" && tries == 1:
		return Fail(errors.New("refused")), nil
	}
	return Outcome{}, nil
}

func quietApplier(target Target, options Options) *Applier {
	options.Workers = 1
	return New(target, wire.NewWriter(io.Discard, wire.Style{}), slog.New(slog.DiscardHandler), options)
}

func TestEachRoundIsSettled(t *testing.T) {
	two := int64(2)
	for _, c := range []struct {
		stream  string
		deletes Deletes
		history string
		err     string
	}{
		{stream: "ha.b.", history: "hah.b."},
		{stream: "ha,b", history: "hah.b."},
		{stream: "a.b", history: "a.b.", err: "round 2 has no end"},
		{stream: "f.f.", history: "f.f."},
		{stream: "x.a.", history: "x.a.", err: "1 record failed"},
		{stream: "x.=", history: "x.."},
		{stream: "~x.=", history: "x..", err: "1 record failed"},
		{stream: "AB.CD.", deletes: Deletes{Allowed: true, Most: &two}, history: "AB.CD."},
		{stream: "ABC.Da.", deletes: Deletes{Allowed: true, Most: &two}, history: "AB.a.", err: "2 records failed"},
		{stream: "ABC.D.", deletes: Deletes{Allowed: true, AfterInput: true, Most: &two}, history: "..", err: "4 records failed"},
		{stream: "Ab?Ab.", deletes: Deletes{Allowed: true, AfterInput: true}, history: "b.bA."},
	} {
		synctest.Test(t, func(t *testing.T) {
			target := &scripted{answer: byName}
			applier := quietApplier(target, Options{Deletes: c.deletes})
			err := applier.Run(t.Context(), t.Context(), wire.NewScanner(strings.NewReader(inRounds(c.stream)), wire.Lines, 200))
			err = errors.Join(err, applier.Failures())
			if target.history != c.history || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
				t.Errorf("%s: the target saw %q, want %q; error %v, want %q", c.stream, target.history, c.history, err, c.err)
			}
		})
	}
}

type interrupt struct{}

func (interrupt) Error() string     { return "interrupted" }
func (interrupt) Signal() os.Signal { return os.Interrupt }

func TestASignalLetsTheFindersLastRoundFinish(t *testing.T) {
	for _, c := range []struct {
		name, before, history string
		finderEnds            bool
		want                  error
	}{
		{name: "the finder ends too", before: "a.", finderEnds: true, history: "a.hh."},
		{name: "the finder goes on", before: "a.", history: "a.hh.", want: interrupt{}},
		{name: "in the first copy", before: "a", finderEnds: true, history: "a.", want: interrupt{}},
	} {
		synctest.Test(t, func(t *testing.T) {
			in, finder := io.Pipe()
			defer in.Close()
			ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, interrupt{})
			defer cancel()
			go func() {
				before := inRounds(c.before)
				_, _ = io.WriteString(finder, before)
				time.Sleep(1500 * time.Millisecond)
				_, _ = io.WriteString(finder, strings.TrimPrefix(inRounds("a.h."), before))
				if c.finderEnds {
					_ = finder.Close()
				}
			}()
			target := &scripted{answer: byName}
			err := quietApplier(target, Options{}).Run(ctx, t.Context(), wire.NewScanner(in, wire.Lines, 200))
			if !errors.Is(err, c.want) || target.history != c.history {
				t.Errorf("%s: the target saw %q; error %v", c.name, target.history, err)
			}
			time.Sleep(time.Minute)
		})
	}
}

func TestATargetThatRestartsIsWaitedForWhileAFinderFollows(t *testing.T) {
	for away, survives := range map[time.Duration]bool{time.Minute: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			back := time.Now().Add(away)
			target := &scripted{answer: func(string, int) (Outcome, error) {
				if time.Now().Before(back) {
					return Outcome{}, errors.New("connection refused")
				}
				return Outcome{}, nil
			}}
			in, finder := io.Pipe()
			go func() {
				_, _ = io.WriteString(finder, inRounds("a."))
				time.Sleep(10 * time.Minute)
				_ = finder.Close()
			}()
			err := quietApplier(target, Options{Patience: 5 * time.Minute}).Run(t.Context(), t.Context(), wire.NewScanner(in, wire.Lines, 200))
			if (err == nil) != survives {
				t.Errorf("away for %s: %v", away, err)
			}
			time.Sleep(time.Hour)
		})
	}
}
