// Find-diff prints the differences between file trees, as it finds them.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"syncpipe/cmd/internal/rsyncflags"
	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/split"
	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

type command struct {
	Operands  []string         `arg:"" name:"src-dst" help:"SRC... DST, as for rsync: a trailing slash, host:path and rsync:// mean the same."`
	Engine    string           `enum:"auto,native,rsync,walk" default:"auto" placeholder:"auto|native|rsync" help:"Who scans. auto is native, unless one of the RSYNC-OPTIONS needs rsync, or a side is remote and there is no --remote-bin. native is also spelled walk."`
	RemoteBin string           `placeholder:"PATH" help:"find-diff, or the apply beside it, on the remote side. Both sides then walk, and only what differs crosses the network."`
	Jobs      cli.Count        `short:"j" placeholder:"JOBS" help:"Threads of the native engine on each side (default: 64), or rsync processes (default: one a source)."`
	Null      bool             `short:"0" group:"Output:" help:"Print only the paths to copy, each ended by a NUL. The list of --recheck is such paths too; with --format, only that."`
	Compare   compareFlags     `embed:""`
	Rules     ruleFlags        `embed:""`
	Rsync     rsyncflags.Flags `embed:""`
	stream.FinderFlags
	cli.Common

	rsyncArgs []string
}

func (*command) Examples() string {
	return `Examples:
  find-diff photos/ /mnt/backup/photos/
  find-diff src/ nas:dst/ | batch -n 1000 | apply files src/ nas:dst/
  find-diff --remote-bin bin/find-diff photos/ nas:photos/
  find-diff -HAX -F --numeric-ids /srv/ /mnt/new/
  find-diff -c --exclude '*.tmp' --exit-code a/ b/ > drift.ndjson
  find-diff --until-quiet 10s a/ b/ | batch -n 1000 | apply files --delete a/ b/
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

var _ cli.FlagGuide = (*command)(nil)

// Misplaced knows rsync's options.
func (*command) Misplaced(word string) string { return rsyncopts.Misplaced(word, rsyncopts.Finder) }

func (c *command) flagRules(env *cli.Env, job *files.Job) []cli.Rule {
	patternFiles := slices.Concat(env.Words("exclude-from"), env.Words("include-from"))
	fromStdin := slices.DeleteFunc(patternFiles, func(name string) bool { return name != "-" })
	onlyDeletes := slices.Equal(slices.Compact(slices.Clone(c.Only)), []wire.Op{wire.Delete})
	return []cli.Rule{
		c.SplitRule(),
		{Flags: "exclude-from include-from", When: len(fromStdin) > 1, Why: "stdin can be read for only one list of patterns", Refuse: true},
		{Flags: "null", When: onlyDeletes && !c.ExitCode && c.printsBarePaths(), Why: "it prints the paths to copy, and --only=delete leaves none", Refuse: true},
		{Flags: "remote-bin rsh", When: !job.Remote(), Why: "neither side is remote"},
		{Flags: "timeout", When: !job.Remote() && c.UntilQuiet == 0, Why: "neither side is remote"},
		{Flags: "recheck", When: c.Recheck == "-" && len(fromStdin) > 0, Why: "stdin can't hold both the list and patterns", Refuse: true},
		{Flags: "modify-window", When: c.Compare.SizeOnly, Why: "--size-only ignores times"},
	}
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	return stream.Find(ctx, env, c.FinderFlags, stream.Framing(c.printsBarePaths()), func(sink *finder.Sink) error {
		rsyncflags.Report(env, c.rsyncArgs)
		job, err := c.Rsync.ParseJob(c.Operands, c.printsBarePaths())
		if err != nil {
			return err
		}
		if err := env.Check(c.flagRules(env, job)...); err != nil {
			return err
		}
		r, err := c.readRequest(env, job)
		if err != nil {
			return err
		}
		r.options.OnTargetAccount = r.rootReadsTarget.Store
		sink.Units().SetTrees(env.TreeNames(c.Operands))
		sink.Covers(func(int64) finder.Coverage { return r.coverage(sink.Wants(wire.Update)) })
		for _, warning := range r.warnings(c.printsBarePaths()) {
			sink.Warn(warning)
		}
		if c.Split > 0 {
			marks, err := split.Marks(ctx, r.options, r.settings, int(c.Split))
			if err != nil {
				return err
			}
			return sink.Split(marks, "the source has too few entries")
		}
		if c.Live(stream.StateFlag{}) {
			return c.runLive(ctx, env, r, sink)
		}
		return c.runEngine(ctx, r, c.wrapReport(r, sink))
	})
}

// wrapReport returns the report that an engine is given.
func (c *command) wrapReport(r *request, report scan.Report) scan.Report {
	report = scan.Naming(r.shaping(), report)
	job := r.options.Job
	narrowed := !r.options.Rules.Empty() || len(job.OffLimits) > 0 || len(c.Only) > 0 || !c.Part.Whole() ||
		job.Relative || len(c.rsyncArgs) > 0 || c.Compare.passesOver() || c.Recheck != ""
	if c.printsBarePaths() && narrowed {
		// For ".", rsync --files-from would copy all that the top directory holds, wanted or not.
		report = scan.Dropping(report, func(path string) bool { return path == files.Root })
	}
	return report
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
