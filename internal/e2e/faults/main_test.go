//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"syncpipe/internal/lab"
)

// hung is how long anything may take before it counts as never ending.
const hung = 2 * time.Minute

var product lab.Install

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "syncpipe-faults-")
	if err == nil {
		if product, err = lab.Build(context.Background(), dir); err == nil {
			m.Run()
		}
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var stores = []struct {
	name string
	open func(*testing.T, *site) store
	// slowStart keeps restarts out of the quick round.
	slowStart bool
}{{"files", openFiles, false}, {"tables", openTables, false}, {"indices", openIndices, true}}

func TestFaults(t *testing.T) {
	must(t, product.StatSources())
	count, seed := 0, uint64(1)
	if setting := os.Getenv("SYNCPIPE_TEST_FAULTS"); setting != "" {
		if _, err := fmt.Sscanf(setting, "%d:%d\n", &count, &seed); err != nil || count < 1 {
			t.Fatalf("SYNCPIPE_TEST_FAULTS is %q; want COUNT:SEED, as in 100:1", setting)
		}
	}
	for i, kind := range stores {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			plan := quickPlan(i, kind.slowStart)
			if count > 0 {
				plan = longPlan(count, random)
			}
			s := newSuite(t, kind.open, random)
			for n, f := range plan {
				if !t.Run(fmt.Sprintf("%d-%s", n+1, f.name), func(t *testing.T) { s.land(t, f) }) {
					return // the next round would start from a wreck
				}
			}
			t.Logf("seed %d: %d faults hit, of which %d failed the run; %d more missed", seed, s.hits, s.failures, s.misses)
		})
	}
}

// quickPlan deals the signals out among the stores, and gives each the other faults.
func quickPlan(nth int, slowStart bool) (plan []fault) {
	for i, f := range signalFaults() {
		if (i+i/len(stores))%len(stores) == nth {
			plan = append(plan, f)
		}
	}
	if !slowStart {
		plan = append(plan, restart)
	}
	return append(plan, reset, stall, fullTemp, fullTarget, cut, cutCompressed)
}

// longPlan draws from shuffled decks, so that no kind of fault is left to luck.
func longPlan(count int, random *rand.Rand) (plan []fault) {
	for len(plan) < count {
		deck := slices.Concat(signalFaults(), []fault{restart, fullTemp, fullTarget}, slices.Repeat([]fault{reset, reset, stall, cut, cutCompressed}, 2))
		random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		plan = append(plan, deck...)
	}
	return plan[:count]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// skipOn ends the test if err tells of a missing prerequisite.
func skipOn(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI must run every test: %v", err)
	} else if err != nil {
		t.Skip(err)
	}
}

// await polls until the condition holds, and reports false if patience ends first.
func await(patience time.Duration, condition func() bool) bool {
	for end, pause := time.Now().Add(patience), time.Millisecond; !condition(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
