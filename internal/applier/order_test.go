package applier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/wire"
)

// A moodyStore keeps a size for each path. It holds, retries and delays records
// at random, which is all that could upset their order.
type moodyStore struct {
	t *testing.T

	mu     sync.Mutex
	random *rand.Rand
	sizes  map[string]int64
	inUse  map[string]bool
}

func (*moodyStore) Identify(_ context.Context, records []wire.Record) ([]Identity, error) {
	return identifyByPaths(records), nil
}

func (s *moodyStore) Apply(_ context.Context, batch Batch) ([]Outcome, error) {
	time.Sleep(s.begin(batch))
	s.mu.Lock()
	defer s.mu.Unlock()
	outcomes := make([]Outcome, len(batch.Records))
	// Backwards, since a store owes no order within a batch.
	for i := len(batch.Records) - 1; i >= 0; i-- {
		f, _ := batch.Records[i].File()
		delete(s.inUse, string(f.Path))
		switch mood := s.random.IntN(8); {
		case mood == 0:
			outcomes[i] = Retry(errInjected)
		case mood < 4 && !batch.Whole:
			outcomes[i] = Hold(uint32(mood), errInjected)
		default:
			applyFile(s.sizes, f)
		}
	}
	return outcomes, nil
}

// begin checks that the batch has its paths to itself, and returns how long it takes.
func (s *moodyStore) begin(batch Batch) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rec := range batch.Records {
		f, _ := rec.File()
		if s.inUse[string(f.Path)] {
			s.t.Errorf("two records for %s are under way at once", f.Path)
		}
		s.inUse[string(f.Path)] = true
	}
	return time.Duration(s.random.IntN(50)) * time.Millisecond
}

func (*moodyStore) Settle(context.Context) error { return nil }

func applyFile(sizes map[string]int64, f wire.File) {
	if f.Op == wire.Delete {
		delete(sizes, string(f.Path))
	} else {
		sizes[string(f.Path)] = f.Size
	}
}

func TestLaterRecordWins(t *testing.T) {
	for seed := range uint64(200) {
		random, want := rand.New(rand.NewPCG(seed, 0)), map[string]int64{}
		var in, failures bytes.Buffer
		paths := 1 + random.IntN(60)
		for size := range int64(200) {
			f := wire.File{Op: wire.Ops[random.IntN(3)], Path: wire.Bytes(fmt.Sprint(random.IntN(paths))), Type: wire.Regular, Size: size}
			applyFile(want, f)
			in.Write(append(f.AppendJSON(nil), '\n'))
			if random.IntN(5) == 0 {
				in.WriteString("\n")
			}
		}
		store := &moodyStore{t: t, random: random, sizes: map[string]int64{}, inUse: map[string]bool{}}
		options := Options{Deletes: Deletes{Allowed: true, AfterInput: seed%2 == 0}, Retries: 20, Workers: 8}
		synctest.Test(t, func(t *testing.T) {
			if err := applyStream(t, options, &in, store, &failures); err != nil {
				t.Error(err)
			}
		})
		if !maps.Equal(store.sizes, want) || failures.Len() > 0 {
			t.Fatalf("seed %d: got %v, want %v; failed: %s", seed, store.sizes, want, &failures)
		}
	}
}

func TestHeldRecordFailsIfTheLaterOneDoesLess(t *testing.T) {
	const stream = `{"kind":"file","op":"create","path":"a","links":["b"]}` + "\n" + `{"kind":"file","op":"create","path":"b"}` + "\n"
	var failures strings.Builder
	if err := applyStream(t, Options{Workers: 1}, strings.NewReader(stream), &scripted{answer: holding("a")}, &failures); err != nil {
		t.Fatal(err)
	}
	if want := `{"kind":"file","op":"create","path":"a","links":["b"],"error":"injected"}` + "\n"; failures.String() != want {
		t.Errorf("got %s", &failures)
	}
}

func TestWarnsOnceIfAFailedRecordCouldUndoALaterOne(t *testing.T) {
	const (
		create = `{"kind":"file","op":"create","path":"a"}` + "\n"
		remove = `{"kind":"file","op":"delete","path":"a"}` + "\n"
		linked = `{"kind":"file","op":"create","path":"b","links":["a"]}` + "\n"
	)
	failingB := func(path string, _ int) (Outcome, error) {
		if path == "b" {
			return Fail(errInjected), nil
		}
		return Outcome{}, nil
	}
	failingBLate := func(path string, tries int) (Outcome, error) {
		if tries == 1 {
			return holding("b")(path, tries)
		}
		return failingB(path, tries)
	}
	for name, c := range map[string]struct {
		stream   string
		answer   func(path string, tries int) (Outcome, error)
		warnings int
	}{
		"it failed at once":            {linked + create + create, failingB, 1},
		"it was still held":            {linked + create, holding("b"), 1},
		"it failed its last try":       {linked + create, failingBLate, 1},
		"it was past --max-delete":     {remove + create, holding(""), 1},
		"and an older one was held":    {create + remove + create, holding("a"), 1},
		"the later one is what failed": {create + remove, holding(""), 0},
	} {
		var log strings.Builder
		out := wire.NewWriter(io.Discard, wire.Style{})
		options := Options{Deletes: Deletes{Allowed: true, Most: new(int64)}, Workers: 1}
		in := wire.NewScanner(strings.NewReader(c.stream), wire.Lines, 200)
		applier := New(&scripted{answer: c.answer}, out, slog.New(slog.NewTextHandler(&log, nil)), options)
		err := errors.Join(applier.Run(t.Context(), t.Context(), in), out.Close(nil))
		if err != nil || strings.Count(log.String(), "could undo it") != c.warnings {
			t.Errorf("%s: error %v, and the log:\n%s", name, err, &log)
		}
	}
}

// A backwardOrderer resolves its held records last first, and finds the record b busy once.
type backwardOrderer struct {
	*scripted
	order string
}

func (o *backwardOrderer) ApplyHeld(_ context.Context, held *Held) error {
	for number := held.Len() - 1; number >= 0; number-- {
		if !held.Open(number) {
			continue
		}
		rec, err := held.Record(number)
		if err != nil {
			return err
		}
		f, _ := rec.File()
		outcome := Outcome{}
		if f.Path == "b" && !strings.Contains(o.order, "b") {
			outcome = Retry(errInjected)
		}
		o.order += string(f.Path)
		if err := held.Resolve(number, outcome); err != nil {
			return err
		}
	}
	return nil
}

func TestOrdererGetsWhatIsStillHeld(t *testing.T) {
	var in strings.Builder
	for _, path := range "abcxa" {
		fmt.Fprintf(&in, `{"kind":"file","op":"create","path":"%c"}`+"\n", path)
	}
	target := &backwardOrderer{scripted: &scripted{answer: holding("abc")}}
	synctest.Test(t, func(t *testing.T) {
		if err := applyStream(t, Options{Retries: 1, Workers: 1}, strings.NewReader(in.String()), target, io.Discard); err != nil {
			t.Error(err)
		}
	})
	if target.order != "acb"+"b" {
		t.Errorf("got the order %s", target.order)
	}
}
