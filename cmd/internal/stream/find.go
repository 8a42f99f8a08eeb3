// Package stream connects a stage to its standard input and output, as its flags say.
package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"syncpipe/internal/cli"
	"syncpipe/internal/finder"
	"syncpipe/internal/finder/live"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

// maxParts bounds the marks that a split keeps.
const maxParts = 10000

// FinderFlags are the flags of every finder.
type FinderFlags struct {
	Only     []wire.Op `group:"Output:" enum:"create,update,delete" placeholder:"OP" help:"Report only these of create, update and delete."`
	Format   string    `group:"Output:" enum:"auto,ndjson,text" default:"auto" placeholder:"ndjson|text" help:"Records, or lines for people (default: text on a terminal)."`
	Zstd     bool      `group:"Output:" short:"z" help:"Compress the output."`
	ExitCode bool      `group:"Output:" help:"Exit with 1 if there are differences."`

	Split cli.Count  `group:"Parts:" xor:"parts" placeholder:"N" help:"Compare nothing; print about N lines, each a part of the job."`
	Part  parts.Part `group:"Parts:" xor:"parts" narrows:"" placeholder:"LINE" help:"Do only this part. Give the operands and flags that --split had."`

	LiveFlags
	cli.ReportFlags
}

// SplitRule names the flags that shape the records, of which --split prints none.
// Those that say what is compared may stay, so that one list serves --split and --part.
func (f FinderFlags) SplitRule() cli.Rule {
	return cli.Rule{Flags: "only format zstd null exit-code", When: f.Split > 0, Why: "--split prints parts, and compares nothing"}
}

func (f FinderFlags) checkParts(program string) error {
	switch {
	case f.Split > maxParts:
		return fmt.Errorf("--split makes %d parts at most", maxParts)
	case f.Part.Finder != "" && f.Part.Finder != program:
		return fmt.Errorf("--part: that is a part for %s", f.Part.Finder)
	}
	return nil
}

// style says how the output is spelled.
func (f FinderFlags) style(framing wire.Framing, terminal bool) (wire.Style, error) {
	if framing == wire.Paths && f.Format != "auto" {
		return wire.Style{}, errors.New("-0 prints bare paths, and can't be used with --format")
	}
	if f.Split > 0 { // the job's own flags may stay on the command line
		return wire.Style{Framing: wire.Lines}, nil
	}
	textByDefault := terminal && framing == wire.Lines
	return wire.Style{
		Framing:  framing,
		Compress: f.Zstd,
		Text:     f.Format == "text" || f.Format == "auto" && textByDefault,
		Colour:   terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}, nil
}

// Find runs a finder's scan, with all that surrounds it: the output and its
// error record, the status line, the summary and --exit-code.
func Find(ctx context.Context, env *cli.Env, flags FinderFlags, framing wire.Framing, scan func(*finder.Sink) error) error {
	return find(ctx, env, flags, framing, false, scan)
}

// Dump is Find for a scan without a target, whose first and last records say that they are so.
func Dump(ctx context.Context, env *cli.Env, flags FinderFlags, scan func(*finder.Sink) error) error {
	return find(ctx, env, flags, wire.Lines, true, scan)
}

func find(ctx context.Context, env *cli.Env, flags FinderFlags, framing wire.Framing, marked bool, scan func(*finder.Sink) error) error {
	style, err := flags.style(framing, env.StdoutIsTerminal())
	if err != nil {
		return err
	}
	out, err := env.OpenOutput(style)
	if err != nil {
		return err
	}
	var records finder.Output = out
	dump := &wire.DumpWriter{Writer: out} // which holds nothing unless it gets the records
	if marked && !style.Text {
		records = dump
	}
	sink := finder.NewSink(records, env.Log, finder.Options{
		Program: env.Name, Only: flags.Only, Text: style.Text, Split: int(flags.Split), Part: flags.Part,
		CountsUnits: env.Reporting(), Following: flags.Following(), Live: flags.Following() || env.Given("recheck") || env.Given("state"),
	})
	hideStatus := env.ShowStatus(false, sink.Progress)
	stopWatching := env.WatchStdout()
	err = cmp.Or(flags.checkParts(env.Name), env.Check(flags.liveRules()...))
	if err == nil {
		err = scan(sink)
	}
	stopWatching()
	hideStatus()
	env.TellRepeats()

	faults := sink.Faults()
	stopped := errors.Is(err, live.ErrStopped)
	if stopped {
		err = faults
	} else {
		err = cmp.Or(context.Cause(ctx), err, faults)
	}
	err = cmp.Or(err, dump.End(err == nil, sink.WhyPartial()))
	err = cmp.Or(err, out.Close(env.Incomplete(err)))
	summary := sink.Summary(err == nil)
	if flags.Split == 0 {
		env.Summarise(summary, deservesSummary(err, summary.Scan.Scanned))
	}
	if err == nil && stopped {
		return cli.ErrFinished
	}
	if err == nil && flags.ExitCode && summary.Counts.Total() > 0 {
		return cli.ErrDifferences
	}
	// The error record repeats a lone fault, for a stream that is saved. Our own stderr has it already.
	if errors.Is(err, faults) && summary.Scan.Errors == 1 {
		return errors.New("not everything was compared: 1 error, named above")
	}
	return err
}

// deservesSummary leaves out a run that failed before it had done anything, or whose reader has gone.
func deservesSummary(err error, done int64) bool {
	return err == nil || done > 0 && !errors.Is(err, wire.ErrClosed)
}
