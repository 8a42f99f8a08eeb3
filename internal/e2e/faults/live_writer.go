//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

// A liveWriter changes the source, and now and then the target, until it is stopped.
type liveWriter struct {
	store   LiveStore
	journal *journal
	began   time.Time
	stop    func()

	// mu is held during a change.
	mu      sync.Mutex
	allowed Allowed
	// disturbed says that a server is down or full, so that a change may fail.
	disturbed bool
	failure   error
	// written has the times of the changes to the source.
	written []time.Time
}

func startLiveWriter(store LiveStore, notes *journal, seed uint64, allowed Allowed) *liveWriter {
	w := &liveWriter{store: store, journal: notes, began: time.Now(), allowed: allowed}
	random, stopped := rand.New(rand.NewPCG(seed, 0)), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			w.change(random)
			// Some changes come in bursts, and so share a round.
			pause := Draw(random, 0, 10*time.Millisecond, 40*time.Millisecond)
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
		}
	})
	w.stop = sync.OnceFunc(func() { close(stopped); running.Wait() })
	return w
}

func (w *liveWriter) change(random *rand.Rand) {
	w.mu.Lock()
	defer w.mu.Unlock()
	side, allowed := Source, w.allowed
	if random.IntN(8) == 0 {
		side = Target
	}
	allowed.Upheavals = allowed.Upheavals && !w.disturbed
	did, err := w.store.Change(side, random, allowed)
	switch {
	case err != nil:
		w.journal.note("%s: %s: %v", side, did, err)
		if !w.disturbed && w.failure == nil {
			w.failure = fmt.Errorf("%s: %s: %w", side, did, err)
		}
	case did != "":
		w.journal.note("%s: %s", side, did)
		if side == Source {
			w.written = append(w.written, time.Now())
		}
	}
}

// between acts on the writer between two changes.
func (w *liveWriter) between(act func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	act()
}

func (w *liveWriter) count() (changes int) {
	w.between(func() { changes = len(w.written) })
	return changes
}

// mayHaveSeemedQuiet reports whether the source has had hardly a change for the quiet time, at some point
// since then. A few are allowed for, since some leave the data as it was.
func (w *liveWriter) mayHaveSeemedQuiet(since time.Time) bool {
	const few = 5
	var times []time.Time
	w.between(func() {
		times = append(times, slices.MaxFunc([]time.Time{since, w.began}, time.Time.Compare))
		for _, at := range w.written {
			if at.After(since) {
				times = append(times, at)
			}
		}
	})
	times = append(times, time.Now())
	for i, at := range times {
		if times[min(i+few, len(times)-1)].Sub(at) >= quiet {
			return true
		}
	}
	return false
}

// A journal tells what has happened since the last verdict. Its methods may be called at the same time.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) note(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

// take empties the journal.
func (j *journal) take() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	text := strings.Join(j.lines, "\n")
	j.lines = nil
	return text
}
