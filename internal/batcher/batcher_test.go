package batcher

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/wire"
)

func scan(r io.Reader) *wire.Scanner { return wire.NewScanner(r, wire.Lines, 1<<30) }

func TestWhereBatchesEnd(t *testing.T) {
	file := func(size string) string { return `{"kind":"file","size":` + size + "}\n" }
	huge := strings.Repeat("x", maxBytes) + "\n"
	for name, c := range map[string]struct {
		limits Limits
		in     string
		want   []int
	}{
		"records":        {Limits{Records: 2}, "a\nb\n\nc\n\nd\ne\n", []int{2, 2, 1}},
		"kept ends":      {Limits{Records: 9, KeepEnds: true}, "a\nb\n\n\nc\n", []int{2, 1}},
		"length":         {Limits{Records: 9, Weight: 4}, "aa\nbb\nccc\ndd\ne\n", []int{2, 1, 2}},
		"size of a file": {Limits{Records: 9, Weight: 100}, file("60") + file("30") + file("9223372036854775807") + file("1"), []int{2, 1, 1}},
		"memory":         {Limits{Records: 9}, huge + huge, []int{1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			c.limits.Timeout, c.limits.Queue = time.Hour, 1
			var got []int
			for b := Start(scan(strings.NewReader(c.in)), c.limits); ; {
				batch, err := b.Next(t.Context())
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				got = append(got, batch.Count)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got batches of %v, want %v", got, c.want)
			}
		})
	}
}

func TestTheTimeoutRunsFromTheFirstRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer w.Close()
		b, start := Start(scan(r), Limits{Records: 100, Timeout: 5 * time.Second, Queue: 100}), time.Now()
		go func() {
			for range 2 {
				time.Sleep(3 * time.Second)
				_, _ = io.WriteString(w, "a\n")
			}
		}()
		batch, err := b.Next(t.Context())
		if err != nil || batch.Count != 2 || time.Since(start) != 8*time.Second {
			t.Errorf("got %+v, %v after %s", batch, err, time.Since(start))
		}
	})
}

// lines gives one line a read, for ever.
type lines struct {
	line string
	read atomic.Int64
}

func (l *lines) Read(p []byte) (int, error) {
	l.read.Add(1)
	return copy(p, l.line), nil
}

func TestAFullQueueStopsTheReading(t *testing.T) {
	const length = 128 << 10
	for line, most := range map[string]int64{"a\n": 1000, strings.Repeat("x", length) + "\n": 2 * maxBytes / length} {
		synctest.Test(t, func(t *testing.T) {
			in := &lines{line: line}
			b := Start(scan(in), Limits{Records: 10, Timeout: time.Second, Queue: 1000})
			defer b.Stop()
			synctest.Wait()
			stalled := in.read.Load()
			if _, err := b.Next(t.Context()); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			if stalled > most || in.read.Load() == stalled {
				t.Errorf("read %d lines of %d bytes, then %d", stalled, len(line), in.read.Load())
			}
		})
	}
}

func TestRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stage := Stage{Limits: Limits{Records: 1000, Timeout: time.Second, Queue: 1000}, Rate: 10, Log: slog.New(slog.DiscardHandler)}
		out, start := wire.NewWriter(io.Discard, wire.Style{}), time.Now()
		err := errors.Join(stage.Pipe(t.Context(), scan(strings.NewReader(strings.Repeat("a\n", 50))), out), out.Close(nil))
		if err != nil || stage.Batches != 5 || time.Since(start) != 4*time.Second {
			t.Errorf("%d batches in %s, %v", stage.Batches, time.Since(start), err)
		}
	})
}
