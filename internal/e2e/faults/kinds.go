//go:build linux

package faults

import (
	"syscall"

	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
)

// A fault strikes while the pipeline is held at a moment of its work.
type fault struct {
	name string
	at   []point // where that moment may lie
	// strike must let the pipeline go on, unless holding it is the fault.
	strike func(*round) error

	// uncaught is for SIGKILL: litter may stay, and no error record is written.
	uncaught bool
	// network faults can lose the answer that names a new scroll. A pipeline that follows should outlast them.
	network bool
	// silent needs a short --timeout.
	silent bool
	// fills counts as a hit only if the run fails.
	fills bool
	// inFile strikes while the bulky item is being written, whatever the streams do.
	inFile bool
	// crashes kills a server, so the writes of the suite itself may fail meanwhile.
	crashes bool
	// inScan strikes in the first half of the finder's reading, and counts as a hit only if that goes back.
	inScan bool
	// plain and compressed choose the streams' form, which is otherwise random.
	plain, compressed bool
}

var (
	links       = []point{finderSource, finderTarget, applySource, applyTarget}
	finderLinks = links[:2]
	streams     = []point{toBatch, toApply}
	// within holds the points at which each stage can't have ended yet.
	within = [...][]point{finder: finderLinks, batch: {toBatch}, apply: {applySource, applyTarget, toApply}}
)

func signalFaults() (all []fault) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM} {
		for s, name := range stageNames {
			all = append(all, fault{
				name: unix.SignalName(signal) + "-" + name, at: within[s], uncaught: signal == syscall.SIGKILL,
				strike: func(r *round) error { defer r.release(); return r.pipeline.stages[s].Process.Signal(signal) },
			})
		}
	}
	return append(all, fault{name: "Ctrl-C", at: within[apply], strike: func(r *round) error {
		defer r.release()
		return syscall.Kill(-r.pipeline.stages[finder].Process.Pid, syscall.SIGINT)
	}}, fault{name: "two-signals-apply", at: links[2:], strike: func(r *round) error {
		// The connection stays stalled, so the first signal alone would wait.
		// Two of one kind could merge.
		defer r.pipeline.stages[apply].Process.Signal(syscall.SIGTERM) //nolint:errcheck // it may have obeyed the first
		return r.pipeline.stages[apply].Process.Signal(syscall.SIGINT)
	}})
}

var (
	reset = fault{name: "reset", at: links, network: true, strike: func(r *round) error { return r.suite.proxies[r.point].Reset() }}
	stall = fault{name: "stall", at: links, network: true, silent: true, strike: func(*round) error { return nil }}

	restart       = fault{name: "restart", at: links, network: true, crashes: true, strike: crash}
	restartInScan = fault{name: "restart-mid-scan", at: finderLinks, network: true, crashes: true, inScan: true, strike: crash}

	fullTemp = fault{name: "full-TMPDIR", at: finderLinks, fills: true, strike: func(r *round) (err error) {
		defer r.release()
		r.free, err = r.suite.site.temp.Fill()
		return err
	}}
	fullTarget = fault{name: "full-target", at: []point{toApply}, fills: true, plain: true, strike: func(r *round) (err error) {
		defer r.release()
		r.free, err = r.suite.store.FillTarget()
		return err
	}}

	cut           = fault{name: "cut", at: streams, plain: true, strike: cutStream}
	cutCompressed = fault{name: "cut-z", at: streams, compressed: true, strike: cutStream}
)

// inFileFaults need no connection to hold, so they reach a copy between local trees too.
func inFileFaults() (all []fault) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		all = append(all, fault{
			name: unix.SignalName(signal) + "-in-a-file", at: []point{targetDisk}, inFile: true, uncaught: signal == syscall.SIGKILL,
			strike: func(r *round) error {
				if err := r.pipeline.stages[apply].Process.Signal(signal); err != nil {
					return err
				}
				_ = r.pipeline.stages[apply].Process.Signal(syscall.SIGINT) // the first alone would let the file end
				return nil
			},
		})
	}
	return all
}

func cutStream(r *round) error {
	r.pipeline.taps[r.point-toBatch].decide(false)
	return nil
}

func crash(r *round) error {
	return r.suite.store.Crash(r.point.side(), func() {
		// sshd's sessions outlive it, and a proxy holds what a dead server sent.
		for _, link := range links {
			if link.side() == r.point.side() {
				harness.Must(r.t, r.suite.proxies[link].Reset())
			}
		}
	})
}
