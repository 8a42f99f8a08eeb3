package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var liveRows = []row{
	{name: "live-files", memoryLimit: 64 * megabyte, conduct: atBothSizes(liveFiles)},
	{name: "live-rows", memoryLimit: tableMemory, conduct: atBothSizes(liveTable)},
	{name: "live-documents", memoryLimit: indexMemory, conduct: atBothSizes(liveIndex)},
	{name: "million-files", memoryLimit: 64 * megabyte, conduct: millionChanges(liveFiles, 1)},
	{name: "million-rows", memoryLimit: tableMemory, conduct: millionChanges(liveTableInBulk, 1)},
	// Loading the full size would take the server minutes.
	{name: "million-documents", memoryLimit: indexMemory, conduct: millionChanges(liveIndexInBulk, 10)},
}

const (
	// loadChanges last for ten seconds, and cutOverChanges for three.
	loadChanges    = 10 * changesPerSecond
	cutOverChanges = 3 * changesPerSecond
	stateChanges   = 100
	idleTime       = 10 * time.Second
	quietTime      = 2 * time.Second
	// leastLiveSize leaves room for the changes, whatever the scale.
	leastLiveSize = 2 * stateChanges
)

// A liveSet is equal data on both sides, and the commands that keep it so.
type liveSet struct {
	store         store
	size          int
	things        string
	finder, apply command
	// peer, if set, is another follower.
	peer *contender
	// state is nil for a store without --state.
	state *stateTarget
}

// A stateTarget is what a check with --state must do.
type stateTarget struct {
	// speedup and aim are against a full check.
	speedup, aim float64
	// flat says that it may not be slower than at a tenth of the size.
	flat bool
	// reportsExactly fails unless the records are those of the changes.
	reportsExactly func(stdout []byte, changes []change) error
}

// A liveMaker makes a store's data in the usual size over divisor. w.cleanUp removes it.
type liveMaker func(ctx context.Context, w *workspace, divisor int) (liveSet, error)

func (w *workspace) liveSize(usual, divisor int) int {
	return max(w.scaled(usual/divisor), leastLiveSize)
}

// A trial measures followers on one liveSet.
type trial struct {
	set  liveSet
	w    *workspace
	load *workload
}

func newTrial(ctx context.Context, w *workspace, maker liveMaker, divisor int) (trial, error) {
	set, err := maker(ctx, w, divisor)
	if err != nil {
		return trial{}, err
	}
	return trial{set: set, w: w, load: newWorkload(set.size)}, nil
}

func (t trial) data() string { return count(t.set.size) + " " + t.set.things }

func (t trial) finder(flags ...string) command { return slices.Concat(t.set.finder, command(flags)) }

func (t trial) pipeline(flags ...string) contender {
	return contender{name: "the pipeline", pipeline: []command{t.finder(flags...), t.w.batch(), t.set.apply}}
}

// atBothSizes goes on after a failed measurement, since the data is costly, and each begins by making the sides equal.
func atBothSizes(maker liveMaker) func(context.Context, *workspace) error {
	return func(ctx context.Context, w *workspace) error {
		var failures []error
		note := func(what string, t trial, err error) {
			if err != nil && ctx.Err() == nil {
				err = fmt.Errorf("%s, %s: %w", what, t.data(), err)
				_, _ = fmt.Fprintln(w.log, err)
				failures = append(failures, err)
			}
		}
		var smallerCheck score
		for _, divisor := range []int{10, 1} {
			t, err := newTrial(ctx, w, maker, divisor)
			if err != nil {
				return errors.Join(append(failures, err)...)
			}
			if t.set.state != nil {
				smallerCheck, err = t.checkWithState(ctx, smallerCheck)
				note("--state", t, err)
			}
			peers, err := t.followPeers(ctx)
			note("the peer", t, err)
			note("--follow", t, t.follow(ctx, peers))
			note("--until-quiet", t, t.cutOver(ctx))
			if err := w.cleanUp(); err != nil {
				return errors.Join(append(failures, err)...)
			}
		}
		return errors.Join(failures...)
	}
}

// checkWithState returns our score. smaller is that at a tenth of the size, if there is one.
func (t trial) checkWithState(ctx context.Context, smaller score) (score, error) {
	target, flags := t.set.state, []string{"--state", fmt.Sprintf("%s/state%d", t.w.dir, t.set.size)}
	ours := contender{name: "--state", pipeline: []command{t.finder(flags...)}}
	var changes []change
	c := contest{
		ours:  ours,
		peers: []contender{{name: "a full check", pipeline: []command{t.finder()}}},
		check: func(stdout []byte) error { return target.reportsExactly(stdout, changes) },
		// Each run has new changes, or the servers could answer from a cache.
		reset: func() error {
			if _, err := runPipeline(ctx, t.pipeline(flags...).pipeline, 0); err != nil {
				return err
			}
			// The state forgets the repairs only when it has seen them.
			got, err := runPipeline(ctx, ours.pipeline, 0)
			changes = t.load.next(stateChanges)
			return errors.Join(err, printsNothing(got.stdout), t.set.store.write(ctx, changes))
		},
	}
	scores, err := c.hold(ctx, t.w.runs, t.w.log)
	if err != nil {
		return score{}, err
	}
	if smaller.times != nil { // the targets are for the full size
		scores[1].speedup, scores[1].aim = target.speedup, target.aim
		smaller.name = "a tenth of it"
		if target.flat {
			smaller.speedup = 1
		}
		scores = append(scores, smaller)
	}
	t.w.record(result{work: fmt.Sprintf("check %s with `--state`, after %d changes", t.data(), stateChanges), ours: scores[0], peers: scores[1:]})
	// The last changes are left for the follower's first comparison.
	return scores[0], nil
}

// underLoad runs a follower, and scores it by the 99th percentile of its delays. afterwards is called before it is stopped.
func (t trial) underLoad(ctx context.Context, who contender, afterwards func(ctx context.Context, pids []int) error) (score, error) {
	var delays []time.Duration
	got, err := runBeside(ctx, who, func(ctx context.Context, pids []int) (err error) {
		if err := awaitRounds(ctx, t.set.store, t.load); err != nil {
			return err
		}
		if delays, err = measureDelays(ctx, t.set.store, t.load.next(min(loadChanges, t.set.size))); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(t.w.log, "  %s: of %s changes, half arrived in %s, 99%% in %s, all in %s\n", who.name, count(len(delays)),
			seconds(percentile(delays, 50)), seconds(percentile(delays, 99)), seconds(percentile(delays, 100)))
		if err := afterwards(ctx, pids); err != nil {
			return err
		}
		return syscall.Kill(pids[0], syscall.SIGINT)
	})
	if err != nil {
		return score{}, err
	}
	if who.check == nil {
		who.check = func([]byte) error { return t.set.store.same(ctx) }
	}
	return score{contender: who, times: []time.Duration{percentile(delays, 99)}, peaks: got.peaks}, who.check(nil)
}

func (t trial) followPeers(ctx context.Context) (scores []score, err error) {
	var usual []contender
	if t.set.peer != nil {
		usual = append(usual, *t.set.peer)
	}
	for _, peer := range t.w.peersOf(t.pipeline("--follow"), usual) {
		s, err := t.underLoad(ctx, peer, func(ctx context.Context, _ []int) error { return pause(ctx, time.Second) })
		if err != nil {
			return nil, err
		}
		scores = append(scores, s)
	}
	return scores, nil
}

// follow measures the delay under load, and then the cost of doing nothing.
func (t trial) follow(ctx context.Context, peers []score) error {
	var spent time.Duration
	ours, err := t.underLoad(ctx, t.pipeline("--follow"), func(ctx context.Context, pids []int) (err error) {
		spent, err = idleCost(ctx, pids)
		return err
	})
	if err != nil {
		return err
	}
	t.w.record(result{
		work: fmt.Sprintf("follow %s at %d changes a second: the delay of 99%%", t.data(), changesPerSecond),
		ours: ours, peers: peers, timeLimit: 2 * time.Second, timeAim: 500 * time.Millisecond,
	})
	ours.times = []time.Duration{spent}
	t.w.record(result{
		work: fmt.Sprintf("follow %s, idle for %s: the processor time of all stages, %.2f%% of a core", t.data(), idleTime, 100*spent.Seconds()/idleTime.Seconds()),
		ours: ours, timeLimit: idleTime / 100,
	})
	return nil
}

// idleCost returns the processor time that the processes take in idleTime.
func idleCost(ctx context.Context, pids []int) (time.Duration, error) {
	// A follower first has to see its last repairs.
	if err := pause(ctx, time.Second); err != nil {
		return 0, err
	}
	before, err := processorTime(pids)
	if err := errors.Join(err, pause(ctx, idleTime)); err != nil {
		return 0, err
	}
	after, err := processorTime(pids)
	return after - before, err
}

// processorTime works on Linux. The ticks of /proc would be too coarse.
func processorTime(pids []int) (total time.Duration, err error) {
	for _, pid := range pids {
		clock := ^int32(pid)<<3 | 2 // as clock_getcpuclockid(3) makes it
		var spent unix.Timespec
		if err := unix.ClockGettime(clock, &spent); err != nil {
			return 0, fmt.Errorf("the processor time of process %d: %w", pid, err)
		}
		total += time.Duration(spent.Nano())
	}
	return total, nil
}

// cutOver measures what the downtime comes to, beyond the quiet time.
func (t trial) cutOver(ctx context.Context) error {
	ours := t.pipeline("--until-quiet", quietTime.String())
	var lastWrite time.Time
	got, err := runBeside(ctx, ours, func(ctx context.Context, _ []int) (err error) {
		if err := awaitRounds(ctx, t.set.store, t.load); err != nil {
			return err
		}
		changes := t.load.next(min(cutOverChanges, t.set.size))
		lastWrite, err = writeSteadily(ctx, t.set.store, changes, make(chan writtenChange, len(changes)))
		return err
	})
	if err != nil {
		return err
	}
	if err := t.set.store.same(ctx); err != nil {
		return err
	}
	t.w.record(result{
		work: fmt.Sprintf("cut %s over: from the last write to exit 0, beyond the quiet time of %s", t.data(), quietTime),
		ours: score{contender: ours, times: []time.Duration{got.ended.Sub(lastWrite) - quietTime}, peaks: got.peaks}, timeLimit: 2 * time.Second,
	})
	return nil
}

// millionChanges writes as fast as the follower keeps up. One that fell far behind
// might compare in full, and so not show what it keeps of each change.
func millionChanges(maker liveMaker, divisor int) func(context.Context, *workspace) error {
	return func(ctx context.Context, w *workspace) error {
		t, err := newTrial(ctx, w, maker, divisor)
		if err != nil {
			return err
		}
		total, ours := w.scaled(1_000_000), t.pipeline("--until-quiet", "10s")
		got, err := runBeside(ctx, ours, func(ctx context.Context, _ []int) error { return t.flood(ctx, total) })
		if err != nil {
			return err
		}
		if err := t.set.store.same(ctx); err != nil {
			return err
		}
		w.record(result{
			work: fmt.Sprintf("follow %s through %s changes, until quiet for 10s", t.data(), count(total)),
			ours: score{contender: ours, times: []time.Duration{got.took}, peaks: got.peaks},
		})
		return nil
	}
}

// flood writes in bursts, at most two ahead of the target.
func (t trial) flood(ctx context.Context, total int) error {
	// A burst of the largest size fills a round, which then doesn't wait for more.
	const largestBurst, sampled = 10_000, 20
	if err := awaitRounds(ctx, t.set.store, t.load); err != nil {
		return err
	}
	burst, began := min(largestBurst, t.set.size/2), time.Now()
	var previous []change
	for left := total; left > 0; left -= burst {
		changes := t.load.next(min(burst, left))
		if err := t.set.store.write(ctx, changes); err != nil {
			return err
		}
		if err := awaitArrival(ctx, t.set.store, previous); err != nil {
			return err
		}
		previous = changes[max(0, len(changes)-sampled):]
		if done := total - left + len(changes); 10*done/total > 10*(total-left)/total {
			_, _ = fmt.Fprintf(t.w.log, "  %s of %s changes written in %s\n", count(done), count(total), seconds(time.Since(began)))
		}
	}
	return nil
}
