//go:build linux

package faults

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/proxy"
)

// A point is a connection, a pipe or the target's disk, whose bytes measure a run's progress.
type point int

const (
	finderSource point = iota
	finderTarget
	applySource
	applyTarget
	toBatch
	toApply
	targetDisk
)

func (p point) side() Side { return Side(p % 2) }

func (p point) String() string {
	return [...]string{"finder's source", "finder's target", "apply's source", "apply's target", "batch's input", "apply's input", "the target's disk"}[p]
}

// A shape is what decides how many bytes pass each point.
type shape struct {
	layout     int
	compressed bool
}

type traffic [targetDisk + 1]int64

// A suite runs the rounds of one store, each from where the last has left it.
type suite struct {
	store   Store
	site    *Site
	proxies [toBatch]*proxy.Proxy
	random  *rand.Rand
	usual   map[shape]traffic // of a round without a fault
	version int               // the last that was given out

	saysOnResuming string

	hits, failures, misses int
}

func newSuite(t *testing.T, open func(*testing.T, *Site) Store, random *rand.Rand) *suite {
	t.Helper()
	s := &suite{site: newSite(t), random: random, usual: map[shape]traffic{}, version: 1}
	s.store = open(t, s.site)
	t.Cleanup(func() { s.site.sweep(t); harness.Must(t, s.store.ClearLitter()) })
	var servers [2]string
	servers[Source], servers[Target] = s.store.Servers()
	for _, link := range links {
		p, err := proxy.Start(servers[link.side()])
		harness.Must(t, err)
		t.Cleanup(p.Close)
		s.proxies[link] = p
	}
	first := Items{}
	for key := range Keys {
		first[key] = s.version
	}
	harness.Must(t, s.store.Write(Source, first))
	harness.Must(t, s.store.Write(Target, first))
	return s
}

// anyLayout lets land draw the layout.
const anyLayout = -1

// land plays rounds until the fault has hit. After a miss it comes earlier.
func (s *suite) land(t *testing.T, f fault, layout int) {
	if f.fills || f.inFile {
		harness.SkipOn(t, s.site.temp.unmounted)
	}
	// A miss must not change what later rounds draw.
	random := rand.New(rand.NewPCG(s.random.Uint64(), 0))
	form := shape{random.IntN(s.store.Layouts()), f.compressed || !f.plain && random.IntN(2) == 0}
	if layout != anyLayout {
		form = shape{layout: layout}
	}
	seed := random.Uint64()
	points := s.pointsInUse(t, f, form, seed)
	for len(points) == 0 { // a local layout has no connection to break
		form.layout = (form.layout + 1) % s.store.Layouts()
		points = s.pointsInUse(t, f, form, seed)
	}
	share := 0.05 + 0.85*random.Float64()
	if f.inScan {
		share = 0.2 + share/4
	}
	const tries = 8
	for try := range tries {
		r := s.newRound(t, form, random)
		r.fault, r.point, r.try = f, points[random.IntN(len(points))], try
		r.moment = 1 + int64(share*float64(s.usual[form][r.point]))
		r.play()
		mustFail := f.fills || f.inFile
		hit := r.struck && (!mustFail || !r.pipeline.succeeded())
		if f.crashes && s.saysOnResuming != "" && !r.pipeline.succeeded() {
			t.Fatalf("the run didn't outlast %s", r.report)
		}
		hit = hit && (!f.inScan || strings.Contains(r.report, s.saysOnResuming))
		t.Logf("%+v, byte %d of about %d of %s: hit %t, exit %d %d %d", form, r.moment, s.usual[form][r.point], r.point, hit,
			r.pipeline.stages[finder].ProcessState.ExitCode(), r.pipeline.stages[batch].ProcessState.ExitCode(), r.pipeline.stages[apply].ProcessState.ExitCode())
		if hit {
			s.hits++
			if !r.pipeline.succeeded() {
				s.failures++
			}
			return
		}
		s.misses++
		share /= 2
	}
	t.Fatalf("the fault missed %d times", tries)
}

// pointsInUse returns those of a fault's points that bytes pass in a round without a fault.
func (s *suite) pointsInUse(t *testing.T, f fault, form shape, seed uint64) []point {
	if _, known := s.usual[form]; !known {
		r := s.newRound(t, form, rand.New(rand.NewPCG(seed, 0)))
		r.play()
		if !r.pipeline.succeeded() {
			t.Fatalf("a run failed without a fault:\n%s", r.report)
		}
		r.traffic[targetDisk] = bulkySize
		s.usual[form] = r.traffic
	}
	return slices.DeleteFunc(slices.Clone(f.at), func(p point) bool { return s.usual[form][p] == 0 })
}
