//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// A round makes the sides differ, runs the pipeline into a fault while the
// source is written to, checks what is left, and runs it again.
type round struct {
	suite    *suite
	pipeline *pipeline
	t        *testing.T
	random   *rand.Rand
	shape    shape
	fault    fault // the zero value for none
	point    point
	moment   int64 // bytes at the point
	try      int

	struck  bool
	free    func() error // ends a full disk
	traffic traffic      // so far
	early   [2]bool      // the fault came when the finder had read little of that side
	report  string
}

func (s *suite) newRound(t *testing.T, form shape, random *rand.Rand) *round {
	return &round{suite: s, t: t, shape: form, random: random, pipeline: &pipeline{taps: [2]*tap{newTap(), newTap()}}}
}

func (r *round) play() {
	before := r.diverge()
	live := r.startWriter()
	defer live.stop() //nolint:errcheck // it is for a round that has failed already
	r.run()
	if err := live.stop(); !r.fault.crashes {
		harness.Must(r.t, err)
	}
	r.checkLitter()
	r.checkData(before, live)
	r.converge()
}

func (r *round) argv() [3][]string {
	find, repair := r.suite.store.Commands(r.shape.layout, Route{
		FinderSource: r.suite.proxies[finderSource].Addr, FinderTarget: r.suite.proxies[finderTarget].Addr,
		ApplySource: r.suite.proxies[applySource].Addr, ApplyTarget: r.suite.proxies[applyTarget].Addr,
	})
	group := []string{"batch", "-n", "40", "-t", "100ms"}
	repair = append(repair, "--delete", "-j", "2")
	if r.shape.compressed {
		find, group = append(find, "-z"), append(group, "-z")
	}
	if r.fault.silent {
		// A loaded machine may be silent that long before the moment; hence more for each try.
		timeout := []string{"--timeout", strconv.Itoa(1 << r.try)}
		find, repair = append(find, timeout...), append(repair, timeout...)
	}
	if r.fault.silent || r.fault.fills { // these last, and every retry costs time
		repair = append(repair, "--retries", "1")
	}
	if r.fault.inFile { // no disk can be held, so the copy is slowed
		repair = append(repair, "--", "--bwlimit=10m")
	}
	return [3][]string{find, group, repair}
}

// run runs the pipeline to its end, with the fault if its moment comes.
func (r *round) run() {
	harness.Must(r.t, r.suite.store.ClearLitter())
	var start traffic
	for _, link := range links {
		start[link] = r.suite.proxies[link].Sent()
	}
	held := func() bool { return false }
	switch {
	case r.point == targetDisk:
		// The small files come to less than a mebibyte.
		limit := r.suite.site.Data.used(r.t) + max(r.moment, 1<<20)
		held = func() bool { return r.suite.site.Data.used(r.t) >= limit }
	case r.moment > 0 && r.point < toBatch:
		r.suite.proxies[r.point].StallAfter(r.moment)
		held = r.suite.proxies[r.point].Stalled
	case r.moment > 0:
		r.pipeline.taps[r.point-toBatch].holdAfter(r.moment)
		held = r.pipeline.taps[r.point-toBatch].held.Load
	}
	r.pipeline.start(r.t, r.suite.site, r.argv())
	defer r.pipeline.stop()
	harness.Await(harness.Hung, func() bool { return held() || r.pipeline.ended() })
	r.struck = held() && !r.pipeline.ended()
	if r.struck {
		for _, link := range finderLinks {
			r.early[link.side()] = r.suite.proxies[link].Sent()-start[link] < r.suite.usual[r.shape][link]/3
		}
		harness.Must(r.t, r.fault.strike(r))
	}
	ended := harness.Await(harness.Hung, r.pipeline.ended)
	r.pipeline.stop()
	r.report = fmt.Sprintf("%s at byte %d of %s:\n%s", r.fault.name, r.moment, r.point, r.pipeline)
	if !ended {
		r.t.Fatalf("the run didn't end after %s", r.report)
	}
	for _, link := range links {
		r.traffic[link] = r.suite.proxies[link].Sent() - start[link]
		harness.Must(r.t, r.suite.proxies[link].Heal(r.t.Context()))
	}
	r.traffic[toBatch], r.traffic[toApply] = int64(r.pipeline.taps[0].passed.Len()), int64(r.pipeline.taps[1].passed.Len())
	if r.free != nil {
		harness.Must(r.t, r.free())
	}
}

// release lets the pipeline go on from its moment.
func (r *round) release() {
	if r.point < toBatch {
		harness.Must(r.t, r.suite.proxies[r.point].Heal(r.t.Context()))
	} else {
		r.pipeline.taps[r.point-toBatch].decide(true)
	}
}

// converge checks that one more run makes the sides equal, and the next finds nothing.
func (r *round) converge() {
	rerun := func(what string) *round {
		again := r.suite.newRound(r.t, shape{layout: r.shape.layout}, nil)
		again.fault.name = what
		again.run()
		if !again.pipeline.succeeded() {
			r.t.Fatalf("%s\nfailed after %s", again.report, r.report)
		}
		return again
	}
	again := rerun("the rerun")
	again.checkLitter()
	if wrong := differing(r.read(Source), r.read(Target)); len(wrong) > 0 {
		r.t.Fatalf("the keys %v differ after %s\nwhich followed %s", wrong, again.report, r.report)
	}
	if found := rerun("the last scan").pipeline.taps[0].passed.String(); found != "" {
		r.t.Fatalf("the finder prints\n%.1000s\nafter %s\nwhich followed %s", found, again.report, r.report)
	}
}

func (r *round) read(s Side) Items {
	all, err := r.suite.store.Read(s)
	harness.Must(r.t, err)
	return all
}
