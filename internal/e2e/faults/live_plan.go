//go:build linux

package faults

import (
	"math/rand/v2"
	"slices"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// A LiveStore is a Store that has, beside the suite's items, data of its own that is in use.
// Its commands cover both.
type LiveStore interface {
	Store
	// Change makes one random change to that data, and says what it was, or "" if it came to nothing.
	// A change to the target must be one that the pipeline can undo.
	Change(s Side, random *rand.Rand, allowed Allowed) (string, error)
	// Difference describes how the sides differ, or returns "".
	Difference() (string, error)
}

// Allowed says which kinds of change may be made for now, beside the plain ones.
type Allowed struct {
	// Upheavals may cost a comparison, which would hide a change that a feed has missed.
	// They may take several steps on both sides: no server is down meanwhile.
	Upheavals bool
	// Stealthy changes are those that only a feed can tell of. No fault comes between them and the verdict.
	Stealthy bool
	// Layout is that of the pipeline which is to see the stealthy ones.
	Layout int
}

// A LiveKind is a kind of store, as the suite for following sees it.
type LiveKind struct {
	// Number and SlowStart are as in a Kind.
	Number    int
	SlowStart bool
	Open      func(*testing.T, *Site) LiveStore
	// NoFullTarget says that FillTarget would have no effect. A reset takes the place of that fault.
	NoFullTarget bool
	// HasState says that the finder takes --state.
	HasState bool
	// Thorough are the finder's flags with which a comparison finds stealthy changes too.
	Thorough []string
}

// RunLive strikes the faults at pipelines that follow one kind of store while it is written to.
// After every few faults the writing stops: --until-quiet must then exit 0, with the sides equal.
func RunLive(t *testing.T, kind LiveKind) {
	harness.Must(t, harness.Product.StatSources())
	count, seed := chosenRound(t)
	random := rand.New(rand.NewPCG(seed, uint64(kinds+kind.Number)))
	s := &liveSuite{t: t, kind: kind, seed: seed, random: random}
	s.base = newSuite(t, func(t *testing.T, at *Site) Store {
		s.store = kind.Open(t, at)
		return s.store
	}, random)
	t.Cleanup(s.abandon)

	perVerdict := 6
	if s.plan = livePlan(kind, count, random); count == 0 {
		perVerdict = 3
	}
	for len(s.plan) > 0 {
		s.play(min(perVerdict, len(s.plan)))
	}
	t.Logf("seed %d: %d faults, %d changes, %d starts, %d verdicts; a follower outlasted %d of %d faults of the network or a server",
		seed, s.hits, s.changes, s.starts, s.verdicts, s.toOutlast-s.notOutlasted, s.toOutlast)
	if 2*s.notOutlasted > s.toOutlast {
		t.Errorf("a follower should outlast most faults of the network or a server")
	}
}

func livePlan(kind LiveKind, count int, random *rand.Rand) (plan []fault) {
	if count == 0 {
		plan = append(quickPlan(kind.Number, kind.SlowStart), reset, reset)
		random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	} else {
		plan = longPlan(count, random)
	}
	const slowRestartEvery = 4
	restarts := 0
	for i, f := range plan {
		if f.crashes && kind.SlowStart && restarts%slowRestartEvery != 0 || f.name == fullTarget.name && kind.NoFullTarget {
			plan[i] = reset
		}
		if f.crashes {
			restarts++
		}
	}
	return plan
}

// takeFault removes from the plan the first fault that can strike a follower.
func (s *liveSuite) takeFault(f *follower) (fault, bool) {
	at := slices.IndexFunc(s.plan, f.fits)
	if at < 0 {
		return fault{}, false
	}
	taken := s.plan[at]
	s.plan = slices.Delete(s.plan, at, at+1)
	return taken, true
}

// Draw returns one of the choices.
func Draw[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
