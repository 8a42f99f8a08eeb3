// Find-diff prints the differences between file trees, as it finds them.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"syncpipe/cmd/internal/rsyncflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/split"
	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

type command struct {
	Operands  []string      `arg:"" name:"src-dst" help:"SRC... DST, as for rsync: a trailing slash, host:path and rsync:// mean the same."`
	Engine    string        `enum:"auto,walk,rsync" default:"auto" placeholder:"auto|walk|rsync" help:"Who scans. auto is walk, unless there are RSYNC-OPTIONS, or a side is remote and there is no --remote-bin."`
	RemoteBin string        `placeholder:"PATH" help:"find-diff on the remote side. Both sides then walk, and only what differs crosses the network."`
	Jobs      cli.Count     `short:"j" placeholder:"JOBS" help:"Threads of the walker on each side (default: 64), or rsync processes (default: one a source)."`
	Null      bool          `short:"0" group:"Output:" help:"Print only the paths to copy, each ended by a NUL."`
	Criteria  criteriaFlags `embed:""`
	ruleFlags
	Rsync rsyncflags.Flags `embed:""`
	stream.FinderFlags
	cli.Common

	rsyncArgs []string
}

// criteriaFlags has the fields of scan.Criteria.
type criteriaFlags struct {
	SizeOnly      bool `group:"What differs:" help:"Ignore modification times."`
	Checksum      bool `group:"What differs:" short:"c" help:"Also compare the contents of files of equal size."`
	ModifyWindow  int  `group:"What differs:" placeholder:"SECONDS" help:"Take times this close for equal; -1 compares nanoseconds."`
	HardLinks     bool `group:"What differs:" short:"H" help:"Compare hard links, and report each group as one record."`
	OneFileSystem bool `group:"What differs:" short:"x" help:"Don't look inside mount points."`
}

func (*command) Examples() string {
	return `Examples:
  find-diff photos/ /mnt/backup/photos/
  find-diff src/ nas:dst/ | batch -n 1000 | apply files src/ nas:dst/
  find-diff --remote-bin bin/find-diff photos/ nas:photos/
  find-diff -c --exclude '*.tmp' --exit-code a/ b/ > drift.ndjson
  find-diff -0 a/ b/ | (cd a && xargs -0 ls -ld)

Usage: find-diff [flags] SRC... DST [-- RSYNC-OPTIONS]

Print a record for each entry that "rsync -a --delete SRC... DST" would create,
update or delete. Nothing is changed.`
}

var _ cli.RestTaker = (*command)(nil)

// TakeRest takes RSYNC-OPTIONS.
func (c *command) TakeRest(words []string) error {
	c.rsyncArgs = words
	return nil
}

// Accumulates implements cli.Accumulator.
func (*ruleFlag) Accumulates() {}

func (c *command) flagRules(env *cli.Env, job *files.Job) []cli.Rule {
	patternFiles := slices.Concat(env.Words("exclude-from"), env.Words("include-from"))
	fromStdin := slices.DeleteFunc(patternFiles, func(name string) bool { return name != "-" })
	onlyDeletes := slices.Equal(slices.Compact(slices.Clone(c.Only)), []wire.Op{wire.Delete})
	return []cli.Rule{
		c.SplitRule(),
		{Flags: "exclude-from include-from", When: len(fromStdin) > 1, Why: "stdin can be read for only one list of patterns", Refuse: true},
		{Flags: "null", When: onlyDeletes && !c.ExitCode, Why: "it prints the paths to copy, and --only=delete leaves none", Refuse: true},
		{Flags: "remote-bin rsh timeout", When: !job.Remote(), Why: "neither side is remote"},
		{Flags: "modify-window", When: c.Criteria.SizeOnly, Why: "--size-only ignores times"},
	}
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	return stream.Find(ctx, env, c.FinderFlags, stream.Framing(c.Null), func(sink *finder.Sink) error {
		job, err := files.ParseJob(c.Operands, c.Null)
		if err != nil {
			return err
		}
		if err := env.Check(c.flagRules(env, job)...); err != nil {
			return err
		}
		rules, err := c.rules(env.Stdin)
		if err != nil {
			return err
		}
		for _, pattern := range rules.Spaced() {
			sink.Warn(strconv.Quote(pattern) + " ends in white space, which counts as part of the name")
		}
		options := scan.Options{
			Job: job, Criteria: scan.Criteria(c.Criteria), Rules: rules, Part: c.Part,
			AllowEmptySource: c.Rsync.AllowEmptySource, Workers: int(c.Jobs), Log: env.Log, AtExit: env.AtExit,
		}
		if c.Split > 0 {
			marks, err := split.Marks(ctx, options, c.Rsync.Settings(c.rsyncArgs), int(c.Split))
			if err != nil {
				return err
			}
			return sink.Split(marks, "the source has too few entries")
		}
		if c.Null && (c.Criteria.Checksum || c.Criteria.ModifyWindow < 0) {
			sink.Warn("a bare path doesn't say why it differs; give what copies it rsync's -c or --modify-window=-1 too, or it will skip some")
		}
		if c.Null && c.Criteria.HardLinks {
			sink.Warn("a bare path doesn't name its hard links, so what copies it may not keep them; use records, without -0")
		}
		for _, hazard := range job.Hazards() {
			sink.Warn(hazard)
		}
		narrowed := !rules.Empty() || len(job.OffLimits) > 0 || len(c.Only) > 0 || len(c.rsyncArgs) > 0 || !c.Part.Whole()
		if c.Null && narrowed {
			return c.runEngine(ctx, options, withoutRoot{sink})
		}
		return c.runEngine(ctx, options, sink)
	})
}

// withoutRoot drops the path ".", for which rsync --files-from would copy all
// that the top directory holds, wanted or not.
type withoutRoot struct {
	*finder.Sink
}

func (r withoutRoot) Found(d wire.Difference) error {
	if f, ok := d.(wire.File); ok && f.Path == files.Root {
		return nil
	}
	return r.Sink.Found(d)
}

func main() {
	if len(os.Args) < 2 || os.Args[1] != remote.FarSideArg {
		os.Exit(cli.Main("find-diff", &command{}))
	}
	if err := remote.Serve(os.Args[2:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "find-diff:", err)
		os.Exit(2)
	}
}
