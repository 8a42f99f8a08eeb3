//go:build linux

package faults

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// quiet is the time of --until-quiet.
	quiet = time.Second
	// shortTimeout is the --timeout of a follower that is to meet a longer stall.
	shortTimeout = 2 * time.Second
)

// followerFlags are what sets one start of a pipeline apart.
type followerFlags struct {
	shape shape
	// endless is --follow in place of --until-quiet.
	endless bool
	// impatient has the shortTimeout.
	impatient bool
	state     bool
	more      []string // for the finder
}

// A follower is one run of a pipeline that follows.
type follower struct {
	flags    followerFlags
	pipeline *pipeline
	began    time.Time
	// points are those that its bytes pass.
	points []point

	// following says that a change has been seen to reach the target.
	following bool
	// outlasted counts the faults that it should have outlasted.
	outlasted int
	// excused says that it has met a fault which may end it.
	excused bool
}

func (s *liveSuite) start(flags followerFlags) {
	f := &follower{flags: flags, began: time.Now(), points: slices.Clone(streams)}
	r := s.base.newRound(s.t, flags.shape, nil)
	argv := r.argv()
	find := []string{"--until-quiet", quiet.String()}
	if flags.endless {
		find = []string{"--follow"}
	}
	if flags.state {
		find = append(find, "--state", s.base.site.Path("state"))
	}
	timeout := []string{"--timeout", "1m"}
	if flags.impatient {
		timeout[1] = shortTimeout.String()
	}
	argv[finder], argv[apply] = slices.Concat(argv[finder], find, timeout, flags.more), append(argv[apply], timeout...)

	words := strings.Join(slices.Concat(argv[:]...), " ")
	for _, link := range links {
		_, port, _ := net.SplitHostPort(s.base.proxies[link].Addr)
		if regexp.MustCompile(`[ :]` + port + `\b`).MatchString(words) {
			f.points = append(f.points, link)
		}
	}
	s.journal.note("start %+v", flags)
	f.pipeline = r.pipeline
	f.pipeline.start(s.t, s.base.site, argv)
	s.follower = f
	s.starts++
}

// drawFlags suits the form of the streams and the timeout to the next fault.
func (s *liveSuite) drawFlags(next fault) followerFlags {
	return followerFlags{
		shape:     shape{s.random.IntN(s.store.Layouts()), next.compressed || !next.plain && s.random.IntN(3) == 0},
		endless:   s.random.IntN(5) == 0,
		impatient: next.silent,
		state:     s.usesState(),
	}
}

// usesState mostly says yes, since a run without --state compares everything, and so hides what an earlier one has missed.
func (s *liveSuite) usesState() bool { return s.kind.HasState && s.random.IntN(4) > 0 }

// pointsFor returns where the follower may be held for a fault.
func (f *follower) pointsFor(next fault) []point {
	points := slices.DeleteFunc(slices.Clone(next.at), func(p point) bool { return !slices.Contains(f.points, p) })
	if len(points) == 0 && !next.network { // no stage of a follower ends by itself, so any moment will do
		return streams
	}
	return points
}

func (f *follower) fits(next fault) bool {
	switch {
	case next.plain && f.flags.shape.compressed, next.compressed && !f.flags.shape.compressed:
		return false
	case next.crashes && f.flags.impatient:
		return false
	}
	return len(f.pointsFor(next)) > 0
}
