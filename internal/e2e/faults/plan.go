//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// A Kind is a kind of store, as the suite sees it.
type Kind struct {
	// Number is 0, 1 or 2. It says which third of the signals the quick round has.
	Number int
	// Open makes an empty source and target at the site.
	Open func(*testing.T, *Site) Store
	// SlowStart keeps restarts out of the quick round.
	SlowStart bool
	// SaysOnResuming, if not "", is what the finder says when it goes on after a restart. No restart
	// may then fail the run, and every round, the quick one too, has one in the midst of the scan.
	SaysOnResuming string
	// NoTempFiles says that the commands need no TMPDIR for so few items, so that a full one is no fault.
	NoTempFiles bool
	// FileLayouts are those in which faults also strike inside a file on the site's disk.
	FileLayouts []int
}

// kinds is how many kinds of store share the signals.
const kinds = 3

// Run runs the suite against one kind of store.
func Run(t *testing.T, kind Kind) {
	harness.Must(t, harness.Product.StatSources())
	count, seed := chosenRound(t)
	random := rand.New(rand.NewPCG(seed, uint64(kind.Number)))
	plan := quickPlan(kind.Number, kind.SlowStart)
	if count > 0 {
		plan = longPlan(count, random)
	}
	plan = slices.DeleteFunc(plan, func(f fault) bool { return kind.NoTempFiles && f.name == fullTemp.name })
	if kind.SaysOnResuming != "" {
		plan = append(plan, restartInScan)
	}
	s := newSuite(t, kind.Open, random)
	s.saysOnResuming = kind.SaysOnResuming
	for n, f := range plan {
		if !t.Run(fmt.Sprintf("%d-%s", n+1, f.name), func(t *testing.T) { s.land(t, f, anyLayout) }) {
			return // the next round would start from a wreck
		}
	}
	s.landInFiles(t, kind.FileLayouts)
	t.Logf("seed %d: %d faults hit, of which %d failed the run; %d more missed", seed, s.hits, s.failures, s.misses)
}

// chosenRound returns the number of faults, which is 0 for the quick round, and the seed.
func chosenRound(t *testing.T) (count int, seed uint64) {
	setting := os.Getenv("SYNCPIPE_TEST_FAULTS")
	if setting == "" {
		return 0, 1
	}
	if _, err := fmt.Sscanf(setting, "%d:%d\n", &count, &seed); err != nil || count < 1 {
		t.Fatalf("SYNCPIPE_TEST_FAULTS is %q; want COUNT:SEED, as in 100:1", setting)
	}
	return count, seed
}

func (s *suite) landInFiles(t *testing.T, layouts []int) {
	for _, layout := range layouts {
		for _, f := range inFileFaults() {
			if !t.Run(fmt.Sprintf("layout-%d-%s", layout, f.name), func(t *testing.T) { s.land(t, f, layout) }) {
				return
			}
		}
	}
}

// quickPlan deals the signals out among the stores, and gives each the other faults.
func quickPlan(nth int, slowStart bool) (plan []fault) {
	for i, f := range signalFaults() {
		if (i+i/kinds)%kinds == nth {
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
