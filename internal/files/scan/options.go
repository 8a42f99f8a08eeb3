// Package scan defines a comparison of file trees, whichever engine runs it.
package scan

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/tree"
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

// Criteria say what counts as a difference.
type Criteria struct {
	// SizeOnly ignores modification times.
	SizeOnly bool
	// Checksum also compares the contents of files of equal size.
	Checksum bool
	// ModifyWindow is how many seconds apart two times may be. Below 0, nanoseconds count.
	ModifyWindow int
	// HardLinks compares which names share a file, and makes one record of each group.
	HardLinks bool
	// OneFileSystem keeps the scan out of mount points.
	OneFileSystem bool
}

// Options describe one comparison.
type Options struct {
	Job      *files.Job
	Criteria Criteria
	// Transfer is what the walker takes a right copy to be. Criteria decides on hard links.
	Transfer files.Transfer
	Rules    filter.Rules
	Part     parts.Part
	// AllowEmptySource accepts an empty source beside a full target.
	AllowEmptySource bool
	// Workers bounds the walker's threads or the rsync processes; 0 leaves it to the engine.
	Workers int
	Log     *slog.Logger
	// AtExit takes clean-up that must happen even if the scan never returns.
	AtExit func(func())
	// OnTargetAccount, if not nil, is told whether root reads the target, by an engine that can tell.
	OnTargetAccount func(isRoot bool)
}

// ErrLinksInParts refuses to compare hard links in a job that is split.
var ErrLinksInParts = errors.New("hard links can't be kept across parts, since a part sees only its own names; run the job whole, or without -H")

// CheckHardLinks refuses, or warns of, a job in which hard links would be lost.
func (o Options) CheckHardLinks(report Report) error {
	if !o.Criteria.HardLinks {
		return nil
	}
	if !o.Part.Whole() {
		return ErrLinksInParts
	}
	if len(o.Job.Sources) > 1 {
		report.Warn("hard links between two sources are not kept; to keep them, name a directory that holds both")
	}
	return nil
}

// A PeekFunc names some entry of a directory, or none if it is empty or missing.
type PeekFunc func(ctx context.Context, dir files.Place) (string, error)

// RefuseEmpty returns an error if a source directory is empty and its place in the target is not.
func (o Options) RefuseEmpty(ctx context.Context, source files.Source, peek PeekFunc) error {
	if o.AllowEmptySource {
		return nil
	}
	if !source.Remote() && !tree.IsDir(source.Path) {
		return nil
	}
	inSource, err := peek(ctx, source.Place)
	if err != nil || inSource != "" {
		return err
	}
	inTarget, err := peek(ctx, o.Job.Target.Join(source.Top))
	if err != nil {
		return fmt.Errorf("source %s is empty, and the target could not be checked: %w", source, err)
	}
	if inTarget != "" {
		return files.EmptySourceError(source)
	}
	return nil
}
