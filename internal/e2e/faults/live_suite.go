//go:build linux

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"syncpipe/internal/e2e/harness"
)

// A liveSuite takes one store from verdict to verdict.
type liveSuite struct {
	t      *testing.T
	kind   LiveKind
	seed   uint64
	random *rand.Rand
	base   *suite
	store  LiveStore
	plan   []fault // what is left of it

	journal  journal
	writer   *liveWriter
	follower *follower // nil while none runs

	hits, changes, starts, verdicts int
	toOutlast, notOutlasted         int
}

// play writes while so many faults strike, and ends with a verdict.
func (s *liveSuite) play(faults int) {
	s.writer = startLiveWriter(s.store, &s.journal, s.random.Uint64(), Allowed{Upheavals: s.verdicts%2 == 1})
	goal := s.hits + faults
	for tries := 0; s.hits < goal; tries++ {
		if tries > 20*faults {
			s.fail("the fault %s keeps missing", s.plan[0].name)
		}
		s.strikeNext()
	}
	s.verdict()
	s.changes += s.writer.count()
	s.verdicts++
	s.journal.take()
}

// strikeNext starts a follower if none runs, and tries to land a fault on it.
func (s *liveSuite) strikeNext() {
	if s.follower == nil {
		s.start(s.drawFlags(s.plan[0]))
	}
	next, found := s.takeFault(s.follower)
	if !found {
		s.interrupt()
		return
	}
	// The other faults may also strike during the first comparison.
	waits := next.network || s.random.IntN(2) == 0
	if waits && !s.follower.following && !s.awaitFollowing() || !s.strike(next) {
		s.plan = slices.Insert(s.plan, 0, next)
		return
	}
	s.hits++
}

// strike reports whether the fault has hit.
func (s *liveSuite) strike(next fault) bool {
	f := s.follower
	r := &round{suite: s.base, t: s.t, pipeline: f.pipeline, point: Draw(s.random, f.pointsFor(next)...)}
	// Nothing may wait for the writer while bytes are held: it may itself be waiting for a lock that apply has.
	s.writer.between(func() { s.writer.disturbed = next.crashes || next.fills })
	if !s.hold(r, 1+s.random.Int64N(1500)) {
		s.bury()
		s.writer.between(func() { s.writer.disturbed = false })
		return false
	}
	s.journal.note("%s at %s", next.name, r.point)
	if err := next.strike(r); err != nil && !errors.Is(err, os.ErrProcessDone) {
		s.fail("%s: %v", next.name, err)
	}
	if r.point >= toBatch && f.pipeline.taps[r.point-toBatch].held.Load() {
		r.release() // the fault is meant for a connection, which it would leave stalled
	}
	switch {
	case next.network:
		f.outlasted++
		s.toOutlast++
		if next.silent {
			s.sitOutStall()
		}
	case next.fills:
		f.excused = true
		s.sitOutFullDisk(r.free)
	default:
		f.excused = true
		s.awaitEnd("after " + next.name)
	}
	s.heal()
	s.writer.between(func() { s.writer.disturbed = false })
	s.awaitFollowing()
	return true
}

// hold stops the bytes at the round's point after so many more. It reports false if the pipeline has ended first.
func (s *liveSuite) hold(r *round, bytes int64) bool {
	var held func() bool
	if r.point < toBatch {
		s.base.proxies[r.point].StallAfter(bytes)
		held = s.base.proxies[r.point].Stalled
	} else {
		r.pipeline.taps[r.point-toBatch].holdAfter(bytes)
		held = r.pipeline.taps[r.point-toBatch].held.Load
	}
	if !harness.Await(harness.Hung/2, func() bool { return held() || r.pipeline.ended() }) {
		s.fail("the source is written to, but nothing passes %s", r.point)
	}
	return !r.pipeline.ended()
}

func (s *liveSuite) sitOutStall() {
	length := 300 * time.Millisecond
	if s.follower.flags.impatient {
		length += shortTimeout
	}
	harness.Await(length, s.follower.pipeline.ended)
}

// sitOutFullDisk gives the pipeline a moment with an item that needs room.
func (s *liveSuite) sitOutFullDisk(free func() error) {
	s.base.version++
	harness.Must(s.t, s.store.Write(Source, Items{BulkyKey: s.base.version}))
	harness.Await(time.Second, s.follower.pipeline.ended)
	harness.Must(s.t, s.store.Write(Source, Items{BulkyKey: Absent}))
	harness.Must(s.t, free())
}

func (s *liveSuite) heal() {
	for _, link := range links {
		harness.Must(s.t, s.base.proxies[link].Heal(s.t.Context()))
	}
}

// awaitFollowing changes one of the suite's items, and waits for that to reach
// the target. If the pipeline ends first, it is buried, and the answer is false.
func (s *liveSuite) awaitFollowing() bool {
	f := s.follower
	s.base.version++
	key, version := s.base.version%Keys, s.base.version
	harness.Must(s.t, s.store.Write(Source, Items{key: version}))
	over := harness.Await(harness.Hung/2, func() bool {
		if f.pipeline.ended() {
			return true
		}
		time.Sleep(20 * time.Millisecond) // reading is not cheap
		items, _ := s.store.Read(Target)  // it may stumble over a repair
		return items[key] == version
	})
	if !over {
		s.fail("a change to %s doesn't reach the target", ItemName(key))
	}
	if f.pipeline.ended() {
		s.bury()
		return false
	}
	f.following = true
	return true
}

func (s *liveSuite) awaitEnd(when string) {
	if !harness.Await(harness.Hung, s.follower.pipeline.ended) {
		s.fail("the pipeline doesn't end %s", when)
	}
}

// interrupt ends the follower as a user would.
func (s *liveSuite) interrupt() {
	s.journal.note("Ctrl-C")
	s.follower.excused = true
	_ = syscall.Kill(-s.follower.pipeline.stages[finder].Process.Pid, syscall.SIGINT) // it may just have ended
	s.awaitEnd("at Ctrl-C")
	s.bury()
}

// bury judges a pipeline that has ended without a verdict, and clears up after it.
func (s *liveSuite) bury() {
	f := s.follower
	f.pipeline.stop()
	s.journal.note("ended:\n%s", f.pipeline)
	switch succeeded := f.pipeline.succeeded(); {
	case succeeded && !f.flags.endless:
		if !s.writer.mayHaveSeemedQuiet(f.began) {
			s.fail("exit 0, though the source was never quiet")
		}
	case f.excused:
	case f.outlasted > 0:
		s.notOutlasted++
		s.t.Logf("a follower didn't outlast a fault:\n%s", f.pipeline)
	case !f.flags.impatient: // a loaded machine may be silent for that long
		s.fail("the pipeline has ended without a fault")
	}
	s.follower = nil
	s.heal()
	s.base.site.sweep(s.t)
}

// verdict stops the writer, and demands exit 0 and equal sides.
func (s *liveSuite) verdict() {
	if s.follower != nil && s.follower.flags.endless {
		s.interrupt()
	}
	flags := followerFlags{shape: shape{layout: s.random.IntN(s.store.Layouts())}, state: s.usesState()}
	for s.follower == nil || !s.follower.following {
		if s.follower == nil {
			s.start(flags)
		}
		s.awaitFollowing()
	}
	// These last changes can reach the target only by way of the feeds.
	s.writer.between(func() { s.writer.allowed.Stealthy, s.writer.allowed.Layout = true, s.follower.flags.shape.layout })
	lastStretch := time.Now().Add(-quiet)
	enough := s.writer.count() + 10 + s.random.IntN(30)
	harness.Await(harness.Hung, func() bool { return s.follower.pipeline.ended() || s.writer.count() >= enough })
	s.writer.stop()
	// On a loaded machine the writer may have paused, and the finder decided before the last changes.
	mayBeEarly := s.writer.mayHaveSeemedQuiet(lastStretch)
	s.journal.note("the writer has stopped")
	if s.writer.failure != nil {
		s.fail("the writer has failed: %v", s.writer.failure)
	}
	s.awaitEnd("though the source is quiet")
	if !s.follower.pipeline.succeeded() || mayBeEarly && s.differs() != "" {
		s.bury()
		flags.more = s.kind.Thorough
		s.start(flags)
		if s.awaitEnd("though the source is quiet"); !s.follower.pipeline.succeeded() {
			s.fail("the faults are over and the source is quiet, but the pipeline fails")
		}
	}
	if difference := s.differs(); difference != "" {
		s.fail("exit 0, but the sides differ: %s", difference)
	}
	if !harness.Await(lingering, func() bool { return len(s.base.site.litter()) == 0 }) {
		s.fail("left behind:\n%s", strings.Join(s.base.site.litter(), "\n"))
	}
	s.follower.pipeline.stop()
	s.follower = nil
}

func (s *liveSuite) differs() string {
	difference, err := s.store.Difference()
	if err != nil {
		s.fail("cannot read the sides: %v", err)
	}
	return difference
}

// abandon stops whatever a failure has left running.
func (s *liveSuite) abandon() {
	if s.follower != nil {
		s.follower.pipeline.stop()
	}
	if s.writer != nil {
		s.writer.stop()
	}
}

// fail keeps the journal and the finder's last stream, which are too long to print.
func (s *liveSuite) fail(format string, args ...any) {
	s.t.Helper()
	s.abandon()
	kept, err := os.MkdirTemp("", "syncpipe-live-")
	harness.Must(s.t, err)
	harness.Must(s.t, os.WriteFile(filepath.Join(kept, "journal"), []byte(s.journal.take()+"\n"), 0o644))
	var last string
	if s.follower != nil {
		last = s.follower.pipeline.String()
		harness.Must(s.t, os.WriteFile(filepath.Join(kept, "records"), s.follower.pipeline.taps[0].passed.Bytes(), 0o644))
	}
	s.t.Fatalf("seed %d, after %d faults: %s\n%sThe changes, faults and records are in %s", s.seed, s.hits, fmt.Sprintf(format, args...), last, kept)
}
