package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A row is one piece of work that syncpipe and its peers each do.
type row struct {
	name string
	// memoryLimit bounds each process of ours, in bytes; 0 sets no target.
	memoryLimit int64
	// sentLimit bounds the bytes that the servers send us; 0 sets no target.
	sentLimit int64
	// sharesPair says that the row takes its servers from sharedPair.
	sharesPair bool
	prepare    func(context.Context, *workspace) (contest, error)
	// conduct takes the place of prepare where the work is not timed from start to exit. It records its own results.
	conduct func(context.Context, *workspace) error
}

// A contest is a row with its data in place.
type contest struct {
	work  string
	ours  contender
	peers []contender
	// check fails unless a run, which printed stdout, did the work right.
	check func(stdout []byte) error
	// reset, if set, undoes the last run's work before the next is timed.
	reset func() error
	// sent, if set, returns how many bytes the servers have sent since they started.
	sent func() (int64, error)
	// once is for work that is too long to repeat, or can't be undone.
	once bool
	// long is for work whose runs --headline can't afford many of.
	long bool
	// cold leaves out the warm-up.
	cold bool
	// link is set where our time is judged in round trips.
	link *linkTarget
	// next, if set, prepares a further contest on the same data.
	next func() (contest, error)
}

// A linkTarget bounds our time by that of so many round trips.
type linkTarget struct {
	roundTrip time.Duration
	most, aim int
}

// A contender is one way to do the work.
type contender struct {
	name     string
	pipeline []command
	// status is the exit status that means success.
	status int
	// speedup is, for a peer, how many times as fast as it we must be; 0 sets no target.
	speedup float64
	// aim is the speedup that we would like.
	aim float64
	// thrift is, for a peer, how many times our bytes it must send; 0 sets no target.
	thrift int64
	// allowance is, for a peer, how many times its bytes we may send; 0 sets no target.
	allowance float64
	// once is for a peer so slow that one run, with no warm-up, must do.
	once bool
	// minor is for a peer that --headline leaves out.
	minor bool
	// version is, for another tool, the command that prints its version.
	version command
	// check, if set, takes the place of the contest's.
	check func(stdout []byte) error
}

// builtIn returns our contender with the programs of another directory.
func (c contender) builtIn(dir, ours string) contender {
	other := c
	other.name, other.pipeline = "the build in "+dir, nil
	for _, stage := range c.pipeline {
		stage = slices.Clone(stage)
		for i, word := range stage {
			stage[i] = strings.ReplaceAll(word, ours+"/", dir+"/")
		}
		other.pipeline = append(other.pipeline, stage)
	}
	return other
}

// A workspace is what a row may use while it prepares.
type workspace struct {
	dir, bin string
	beside   string
	scale    float64
	runs     int
	log      io.Writer
	headline bool
	shared   *sharedServers // outlive the row
	record   func(result)
	cleanups []func() error
}

func (w *workspace) program(name string) string { return filepath.Join(w.bin, name) }

func (w *workspace) batch() command { return command{w.program("batch"), "-n", "1000"} }

func (w *workspace) scaled(n int) int { return max(1, int(math.Round(float64(n)*w.scale))) }

func (w *workspace) onClose(cleanup func() error) { w.cleanups = append(w.cleanups, cleanup) }

// cleanUp undoes what has been set up so far.
func (w *workspace) cleanUp() (err error) {
	for _, cleanup := range slices.Backward(w.cleanups) {
		err = errors.Join(err, cleanup())
	}
	w.cleanups = nil
	return err
}

func (w *workspace) close() error { return errors.Join(w.cleanUp(), os.RemoveAll(w.dir)) }

// A score is what one contender's runs came to.
type score struct {
	contender
	times []time.Duration
	peaks []int64 // for each command of the pipeline, the most bytes resident in any run
	sent  int64   // the most bytes that the servers sent in any run
}

func (s score) median() time.Duration {
	sorted := slices.Sorted(slices.Values(s.times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// A result is the scores of one contest.
type result struct {
	row
	work  string
	ours  score
	peers []score
	// timeLimit bounds our time; 0 sets no target. timeAim is what we would like.
	timeLimit, timeAim time.Duration
	link               *linkTarget
}

// measure returns the row's results, as far as it has come.
func (r row) measure(ctx context.Context, f flags, shared *sharedServers, log io.Writer) (results []result, err error) {
	if !r.sharesPair { // idle servers still flush their pages
		if err := shared.closePair(); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "syncpipe-bench-")
	if err != nil {
		return nil, err
	}
	w := &workspace{dir: dir, bin: f.Bin, beside: f.Beside, scale: f.Scale, runs: f.Runs, log: log, headline: f.Headline, shared: shared}
	defer func() { err = errors.Join(err, w.close()) }()
	w.record = func(known result) {
		known.row = r
		results = append(results, known)
		_, _ = io.WriteString(log, known.lines(f.Scale >= 1))
	}

	_, _ = fmt.Fprintf(log, "%s: making the data\n", r.name)
	if r.conduct != nil {
		err = r.conduct(ctx, w)
	} else {
		err = r.holdContests(ctx, w)
	}
	return results, err
}

// longRuns is the fewest runs whose median ignores an outlier.
const longRuns = 3

func (r row) holdContests(ctx context.Context, w *workspace) error {
	for next := func() (contest, error) { return r.prepare(ctx, w) }; next != nil; {
		c, err := next()
		if err != nil {
			return err
		}
		c.peers = w.peersOf(c.ours, c.peers)
		runs := w.runs
		if w.headline && c.long {
			runs, c.cold = min(runs, longRuns), true
		}
		scores, err := c.hold(ctx, runs, w.log)
		if err != nil {
			return err
		}
		w.record(result{work: c.work, ours: scores[0], peers: scores[1:], link: c.link})
		next = c.next
	}
	return nil
}

// peersOf returns the usual peers, or the other build that --beside names.
func (w *workspace) peersOf(ours contender, usual []contender) []contender {
	if w.beside == "" {
		return slices.DeleteFunc(usual, func(peer contender) bool { return w.headline && peer.minor })
	}
	return []contender{ours.builtIn(w.beside, w.bin)}
}

// hold lets the contenders take turns, so that a change in the machine's load falls on all alike.
// Round 0 warms the caches and isn't counted.
func (c contest) hold(ctx context.Context, runs int, log io.Writer) (scores []score, err error) {
	for _, who := range c.contenders() {
		scores = append(scores, score{contender: who, peaks: make([]int64, len(who.pipeline))})
	}
	for round := range runs + 1 {
		for i := range scores {
			s := &scores[i]
			if (c.once || s.once) && round != 1 || c.cold && round == 0 {
				continue
			}
			got, err := c.run(ctx, s.contender)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			_, _ = fmt.Fprintf(log, "  round %d: %s took %s, in %d MB\n", round, s.name, seconds(got.took), slices.Max(got.peaks)/megabyte)
			if round > 0 {
				s.times = append(s.times, got.took)
			}
			s.sent = max(s.sent, got.sent)
			for stage, peak := range got.peaks {
				s.peaks[stage] = max(s.peaks[stage], peak)
			}
		}
	}
	return scores, nil
}

// run has a contender do the work once, and checks it.
func (c contest) run(ctx context.Context, who contender) (outcome, error) {
	if c.reset != nil {
		if err := c.reset(); err != nil {
			return outcome{}, err
		}
	}
	before, err := c.sentSoFar()
	if err != nil {
		return outcome{}, err
	}
	got, err := runPipeline(ctx, who.pipeline, who.status)
	if err != nil {
		return outcome{}, err
	}
	after, err := c.sentSoFar()
	got.sent = after - before
	if who.check == nil {
		who.check = c.check
	}
	return got, errors.Join(err, who.check(got.stdout))
}

func (c contest) sentSoFar() (int64, error) {
	if c.sent == nil {
		return 0, nil
	}
	return c.sent()
}

func (c contest) contenders() []contender { return append([]contender{c.ours}, c.peers...) }
