package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mattn/go-isatty"

	"syncpipe/internal/cli"
	"syncpipe/internal/finder"
	"syncpipe/internal/finder/live"
	"syncpipe/internal/wire"
)

// followerGarbage is in percent of the heap. It is less than usual, to leave room for what a follower remembers.
const followerGarbage = 10

// longestListed is the longest record that --recheck reads, where the finder has no --max-record.
const longestListed = 256 << 20

// LiveFlags are for data that is in use.
type LiveFlags struct {
	Recheck    string       `group:"Live data:" narrows:"" placeholder:"FILE" help:"Compare only what these records name; - is stdin."`
	Follow     bool         `group:"Live data:" help:"After the full comparison, go on with what changes, until Ctrl-C."`
	UntilQuiet cli.Duration `group:"Live data:" placeholder:"TIME" help:"Follow, and exit 0 once the sides are equal and nothing has changed for TIME."`
}

// StateFlag is for the finders whose stores have a log that outlasts a run.
type StateFlag struct {
	State string `group:"Live data:" placeholder:"FILE" help:"Keep the position in FILE, so that the next run compares only what has changed."`
}

// Following reports whether the finder goes on after its first comparison.
func (f LiveFlags) Following() bool { return f.Follow || f.UntilQuiet > 0 }

// Live reports whether the flags ask for RunLive in place of one whole comparison.
func (f LiveFlags) Live(state StateFlag) bool {
	return f.Following() || f.Recheck != "" || state.State != ""
}

func (f FinderFlags) liveRules() []cli.Rule {
	return []cli.Rule{
		{Flags: "recheck follow until-quiet state", When: f.Split > 0, Refuse: true, Why: "--split prints parts, and compares nothing; give it to each part"},
		{Flags: "report", When: f.Split > 0, Refuse: true, Why: "--split prints parts, and compares nothing; give each part a report of its own"},
		{Flags: "follow until-quiet state", When: f.Recheck != "", Refuse: true, Why: "--recheck compares only what its list names"},
		{Flags: "exit-code", When: f.Follow && f.UntilQuiet == 0, Why: "--follow ends only at a signal"},
		{Flags: "null", When: f.Following(), Refuse: true, Why: "bare paths can't tell of rounds or deletes, which following needs"},
	}
}

// A LiveJob is a finder's job, for the flags of which Live reports.
type LiveJob struct {
	Job   finder.Job
	State StateFlag
	// Name spells the operands, and the finder's own flags that say what is compared. It has no secrets.
	Name string
	// Garbage, if not 0, takes the place of followerGarbage.
	Garbage int
	// Timeout is the finder's --timeout.
	Timeout time.Duration
	// List is the framing of --recheck's file.
	List wire.Framing
	// MaxRecord, if not 0, is the finder's --max-record.
	MaxRecord int
}

// RunLive is the scan of a finder whose flags are Live.
func (f FinderFlags) RunLive(ctx context.Context, env *cli.Env, sink *finder.Sink, job LiveJob) error {
	if f.Recheck != "" {
		return f.recheck(ctx, env, sink, job)
	}
	name := env.Name + " " + job.Name
	if len(f.Only) > 0 {
		name += fmt.Sprintf(" --only %v", slices.Compact(slices.Sorted(slices.Values(f.Only))))
	}
	if !f.Part.Whole() {
		name += " --part " + f.Part.String()
	}
	if f.Following() {
		debug.SetGCPercent(cmp.Or(job.Garbage, followerGarbage))
	}
	return live.Run(ctx, env.Abort, job.Job, sink, env.Log, live.Options{
		Quiet: time.Duration(f.UntilQuiet), Timeout: job.Timeout,
		StateFile: job.State.State, JobName: name, LogsRounds: env.LogsJSON(),
	})
}

func (f FinderFlags) recheck(ctx context.Context, env *cli.Env, sink *finder.Sink, job LiveJob) error {
	in, name := env.Stdin, "stdin"
	if f.Recheck != "-" {
		file, err := os.Open(f.Recheck)
		if err != nil {
			return fmt.Errorf("--recheck: %w", err)
		}
		defer file.Close()
		in, name = file, f.Recheck
	}
	if isatty.IsTerminal(in.Fd()) {
		return errors.New("--recheck: stdin is a terminal; pipe records in, or name their file")
	}
	if job.MaxRecord == 0 {
		job.MaxRecord = longestListed
	}
	return live.Recheck(ctx, job.Job, sink, name, wire.NewScanner(in, job.List, job.MaxRecord))
}
