// Package compare finds the differences between file trees, with its own
// parallel walker or by reading a dry run of rsync.
package compare

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

// A Report takes what a scan sees, from several goroutines.
type Report interface {
	Wants(op wire.Op) bool
	// Found takes a difference. After an error the scan ends.
	Found(d wire.Difference) error
	Scanned(n int64)
	// Fault takes a part of the tree that couldn't be compared.
	Fault(err error)
	Warn(message string)
	// NotCompared takes, for the summary, a kind of thing that the scan leaves out.
	NotCompared(what string)
}

// Criteria are the flags that say what counts as a difference, in both engines.
type Criteria struct {
	SizeOnly      bool `group:"What differs:" help:"Ignore modification times."`
	Checksum      bool `group:"What differs:" short:"c" help:"Also compare the contents of files of equal size."`
	ModifyWindow  int  `group:"What differs:" placeholder:"SECONDS" help:"Take times this close for equal; -1 compares nanoseconds."`
	HardLinks     bool `group:"What differs:" short:"H" help:"Compare hard links, and report each group as one record."`
	OneFileSystem bool `group:"What differs:" short:"x" help:"Don't look inside mount points."`
}

// A Scan is one comparison.
type Scan struct {
	Criteria
	Job    *files.Job
	Rules  filter.Rules
	Part   parts.Part
	Engine string // auto, walk or rsync
	// RemoteBin is find-diff on the far side, which lets the walker compare remote trees.
	RemoteBin string
	// Workers bounds the walker's threads or the rsync processes; 0 leaves it to the engine.
	Workers          int
	Rsync            rsync.Settings
	AllowEmptySource bool
	Log              *slog.Logger
	// AtExit takes clean-up that must happen even if Run never returns.
	AtExit func(func())
}

// Run reports every difference.
func (s *Scan) Run(ctx context.Context, report Report) error {
	for _, path := range s.Job.OffLimits {
		s.Rules.Forbid(path)
	}
	for _, hazard := range s.Job.Hazards() {
		report.Warn(hazard)
	}
	if !s.Part.Whole() {
		report = partReport{report, s}
	}
	hasOptions, outOfReach := len(s.Rsync.Args) > 0 || s.Rsync.NoDefaults, s.Job.Remote() && s.RemoteBin == ""
	switch {
	case s.HardLinks && !s.Part.Whole():
		return errLinksInParts
	case s.RemoteBin != "" && (s.Engine == "rsync" || hasOptions):
		return errors.New("--remote-bin is for the walk engine, which takes no rsync options; leave out one or the other")
	case s.Engine == "rsync", s.Engine == "auto" && (hasOptions || outOfReach):
		return s.dryRun(ctx, report)
	case outOfReach:
		return errors.New("the walk engine needs find-diff on the remote side; name it with --remote-bin, or use --engine=rsync")
	case hasOptions:
		return errors.New("the walk engine takes no rsync options; use --engine=rsync")
	}
	return s.walk(ctx, report)
}

// warnOfSplitLinks is for each engine to call once it knows whether hard links are compared.
func (s *Scan) warnOfSplitLinks(report Report) {
	if s.HardLinks && len(s.Job.Sources) > 1 {
		report.Warn("hard links between two sources are not kept; to keep them, name a directory that holds both")
	}
}

// A peeker names some entry of a directory, or none if it is empty or missing.
type peeker interface {
	Peek(ctx context.Context, dir files.Place) (string, error)
}

// refuseEmpty returns an error if a source directory is empty and its place in
// the target is not.
func (s *Scan) refuseEmpty(ctx context.Context, client peeker, source files.Source) error {
	if s.AllowEmptySource || !source.Remote() && !isDir(source.Path) {
		return nil
	}
	if name, err := client.Peek(ctx, source.Place); err != nil || name != "" {
		return err
	}
	name, err := client.Peek(ctx, s.Job.Target.Join(source.Top))
	if err != nil {
		return fmt.Errorf("source %s is empty, and the target could not be checked: %w", source, err)
	}
	if name != "" {
		return files.EmptySourceError(source)
	}
	return nil
}
