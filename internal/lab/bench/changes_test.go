package main

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A laggingStore's target gets each change after a delay. It has the items below size at first.
type laggingStore struct {
	size  int
	delay func(change) time.Duration

	mu      sync.Mutex
	written map[int]writtenChange
}

func (s *laggingStore) write(_ context.Context, changes []change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range changes {
		if _, again := s.written[c.item]; again {
			return errors.New("an item is changed twice")
		}
		s.written[c.item] = writtenChange{c, time.Now()}
	}
	return nil
}

func (s *laggingStore) versions(_ context.Context, items []int) (map[int]int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := map[int]int{}
	for _, item := range items {
		c := s.written[item]
		arrived := time.Since(c.at) >= s.delay(c.change)
		if arrived && c.op != opDelete {
			versions[item] = c.version
		} else if !arrived && item < s.size {
			versions[item] = item
		}
	}
	return versions, nil
}

func (s *laggingStore) same(context.Context) error { return nil }

func delaysWith(t *testing.T, delay func(change) time.Duration) ([]time.Duration, error) {
	const size = 1000
	s := &laggingStore{size: size, delay: delay, written: map[int]writtenChange{}}
	return measureDelays(t.Context(), s, newWorkload(size).next(size))
}

func TestTheDelayOfEachKindOfChangeIsSeen(t *testing.T) {
	const quick, slow = 100 * time.Millisecond, 3 * time.Second
	for _, slowOp := range []op{opCreate, opUpdate, opDelete} {
		synctest.Test(t, func(t *testing.T) {
			delays, err := delaysWith(t, func(c change) time.Duration {
				if c.op == slowOp {
					return slow
				}
				return quick
			})
			if err != nil || len(delays) != 1000 {
				t.Fatalf("%d delays, error %v", len(delays), err)
			}
			for percent, want := range map[int]time.Duration{50: quick, 99: slow} {
				if got := percentile(delays, percent); got < want || got > want+lookPause {
					t.Errorf("with a slow %s, percentile %d is %s, want %s", slowOp, percent, got, want)
				}
			}
		})
	}
}

func TestALostChangeFailsTheRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := delaysWith(t, func(c change) time.Duration {
			if c.version == firstVersion+3 {
				return time.Hour
			}
			return 0
		})
		if err == nil || !strings.Contains(err.Error(), "the delete of item") {
			t.Errorf("error is %v", err)
		}
	})
}

func TestAFollowerThatExitsFailsTheRow(t *testing.T) {
	_, err := runBeside(t.Context(), contender{name: "it", pipeline: []command{{"true"}}}, func(ctx context.Context, _ []int) error {
		return pause(ctx, time.Hour)
	})
	if err == nil || !strings.Contains(err.Error(), "too early") {
		t.Errorf("error is %v", err)
	}
}

func TestATimeLimitIsJudged(t *testing.T) {
	for took, want := range map[time.Duration]string{time.Second: "| within 2 s | yes |\n", 3 * time.Second: "| within 2 s | **no** |\n"} {
		r := result{ours: score{times: []time.Duration{took}}, timeLimit: 2 * time.Second}
		if got := r.lines(true); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s", took, got)
		}
	}
}
