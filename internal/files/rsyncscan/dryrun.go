package rsyncscan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A dryRun compares one source.
type dryRun struct {
	options scan.Options
	focus   scan.Focus
	client  *rsync.Client
	report  scan.Report
	source  files.Source
	from    int // the source's position
	call    rsync.Call
	deletes *secondlook.Deletes
	links   *linkScan // nil without --hard-links
	// doubted has the files whose contents are yet to be compared, in a run that follows links as linkArgs say.
	doubted  *scan.Queue
	linkArgs []string
	// staleNotes is nil without --compare-dest. It holds an empty note under each
	// path that has been reported, and then a record under each that differs in the target.
	staleNotes *spill.Sorter

	// heldRecords are those that come before any sign that the source holds
	// something, for it may be a missing mount. It is nil from that sign on.
	heldRecords *scan.Queue
	// sawItem is set once rsync has printed anything.
	sawItem bool
	// lastNonEmptyDir is the last directory that rsync said it can't delete.
	lastNonEmptyDir string
	// dirsInTheWay are the target's directories that keep a file from taking their place.
	dirsInTheWay []string
}

func (r *dryRun) run(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.heldRecords = scan.NewQueue()
	defer r.heldRecords.Close()
	r.doubted = scan.NewQueue()
	defer r.doubted.Close()
	if r.options.Criteria.HardLinks {
		r.links = newLinkScan(r.client, r.call, r.source, r.from, r.report)
		defer r.links.close()
	}
	if slices.ContainsFunc(r.call.Args, isCompareDest) {
		r.staleNotes = spill.NewSorter(scan.SpillMemory)
		defer r.staleNotes.Close()
	}
	if err := r.runRsync(ctx); err != nil {
		return err
	}
	if r.heldRecords != nil {
		if err := r.refuseEmptySource(ctx); err != nil {
			return err
		}
		if err := r.releaseHeld(); err != nil {
			return err
		}
	}
	if err := r.compareDoubted(ctx); err != nil {
		return err
	}
	if err := r.deletes.Finish(ctx); err != nil {
		return err
	}
	for _, path := range r.dirsInTheWay {
		// rsync prints no item where a directory that holds excluded entries is in the way.
		if err := r.foundChange(wire.File{Op: wire.Update, Path: wire.Bytes(path), Why: []wire.Reason{wire.WhyType}, From: r.from}); err != nil {
			return err
		}
	}
	if r.staleNotes != nil {
		if err := r.findStaleCopies(ctx); err != nil {
			return err
		}
	}
	if r.links != nil {
		return r.links.finish(ctx)
	}
	return nil
}

func (r *dryRun) runRsync(ctx context.Context) error {
	// Without --force or --delete, a directory in a file's way would hide the file.
	call := r.call
	call.Args = append(slices.Clip(call.Args), "--force")
	if r.report.Wants(wire.Delete) {
		call.Args = append(call.Args, "--delete")
	}
	call.Item = r.takeItem
	call.Message = func(message rsync.Message) {
		if path, ok := message.InTheWay(); ok {
			r.dirsInTheWay = append(r.dirsInTheWay, path)
		}
	}
	err := r.client.Run(ctx, call)
	if exit, ok := errors.AsType[*rsync.ExitError](err); ok {
		return r.handleExit(exit)
	}
	// A source with a trailing slash has at least its top directory.
	if err == nil && !r.sawItem && r.source.Top == files.Root {
		return r.handleSilence(ctx)
	}
	return err
}

// handleSilence is for a run that has not even listed the top directory.
// That is right only under --existing, for a missing target, which rsync then makes.
func (r *dryRun) handleSilence(ctx context.Context) error {
	if r.options.Transfer.Existing {
		name, err := r.client.Peek(ctx, r.call.To)
		if err != nil {
			return sourceError{err}
		}
		if name == "" {
			return r.takeListed(rsync.Item{Path: files.Root, Type: wire.Dir, New: true})
		}
	}
	return sourceError{fmt.Errorf("rsync listed nothing of %s, so nothing was compared", r.source)}
}

// handleExit reports the parts that rsync couldn't read, and returns an error
// if the run as a whole has failed.
func (r *dryRun) handleExit(exit *rsync.ExitError) error {
	// A directory in the way is a difference, and no fault.
	exit.Problems = slices.DeleteFunc(exit.Problems, func(message rsync.Message) bool {
		_, inTheWay := message.InTheWay()
		return inTheWay
	})
	anyInTheWay := len(r.dirsInTheWay) > 0
	comparedNothing := !r.sawItem && !anyInTheWay
	switch {
	case comparedNothing && exit.Partial() && len(exit.Problems) == 0:
		return sourceError{fmt.Errorf("source %s: no such file or directory", r.source)}
	case comparedNothing, !exit.Partial():
		return sourceError{fmt.Errorf("cannot compare %s with %s: %w", r.source, r.options.Job.Target, exit)}
	case len(exit.Problems) == 0 && !anyInTheWay:
		return rsync.IgnoreVanished(exit)
	}
	for _, problem := range exit.Problems {
		r.report.Fault(errors.New(string(problem)))
	}
	return nil
}

// refuseEmptySource ends the whole scan for an empty source, and only this source's if it can't tell.
func (r *dryRun) refuseEmptySource(ctx context.Context) error {
	err := r.options.RefuseEmpty(ctx, r.source, r.client.Peek)
	if err == nil || errors.Is(err, files.ErrEmptySource) {
		return err
	}
	return sourceError{err}
}

// takeItem takes a line of rsync's output.
func (r *dryRun) takeItem(item rsync.Item) error {
	r.sawItem = true
	switch item.Event {
	case rsync.Listed:
		return r.takeListed(item)
	case rsync.Deleted:
		return r.takeDeleted(item)
	case rsync.NotEmpty:
		r.lastNonEmptyDir = item.Path
	case rsync.Unsupported:
		r.report.Warn("rsync skips " + r.source.Base.Join(item.Path).String() + " for its type")
		r.report.NotCompared("entries that rsync skips for their type")
	}
	return nil
}

func (r *dryRun) takeDeleted(item rsync.Item) error {
	// A dry run goes on to "delete" a directory that it has just said stays, and those above it.
	if files.Within(r.lastNonEmptyDir, item.Path) {
		return nil
	}
	if r.links != nil {
		isRepeat := r.links.noteDelete(item.Path)
		if isRepeat {
			return nil
		}
	}
	r.report.Scanned(1)
	return r.found(wire.File{Op: wire.Delete, Path: wire.Bytes(item.Path), Type: item.Type})
}

func (r *dryRun) takeListed(item rsync.Item) error {
	r.report.Scanned(1)
	isTopDir := (item.Path == r.source.Top || r.source.Implies(item.Path)) && item.Type == wire.Dir
	if r.heldRecords != nil && !isTopDir {
		if err := r.releaseHeld(); err != nil {
			return err
		}
	}
	if r.options.Criteria.Checksum && item.Unread {
		r.report.Fault(fmt.Errorf("rsync cannot read %s to compare it", r.source.Base.Join(item.Path)))
		return nil
	}
	if item.Linked && r.links != nil {
		r.links.sourceHasLinks = true
	}
	record, _ := r.recordOf(item)
	if r.doubtsContent(item) {
		return r.doubted.Add(record)
	}
	return r.takeCompared(record)
}

// takeCompared takes the record of a listed entry, which is an update without reasons if that is equal.
func (r *dryRun) takeCompared(record wire.File) error {
	if record.Op == wire.Update && len(record.Why) == 0 {
		if r.focus.Equal != nil {
			r.focus.Equal(record)
		}
		return nil
	}
	if err := r.noteReported(string(record.Path)); err != nil {
		return err
	}
	return r.foundChange(record)
}

func (r *dryRun) recordOf(item rsync.Item) (record wire.File, differs bool) {
	record = wire.File{Op: wire.Update, Path: wire.Bytes(item.Path), Type: item.Type, Size: item.Size, Why: r.reasons(item), From: r.from}
	if item.New {
		record.Op = wire.Create
	}
	return record, item.New || len(record.Why) > 0
}

// reasons returns rsync's, with a difference in time named as the walker would name it.
func (r *dryRun) reasons(item rsync.Item) []wire.Reason {
	i := slices.Index(item.Why, wire.WhyMtime)
	switch {
	case i >= 0 && r.options.Criteria.SizeOnly:
		return slices.Delete(slices.Clone(item.Why), i, i+1)
	case i >= 0 && r.options.Criteria.ModifyWindow < 0:
		item.Why[i] = wire.WhyNanoseconds // the seconds may differ too
	}
	return item.Why
}

// foundChange takes an entry that is to be copied.
func (r *dryRun) foundChange(record wire.File) error {
	if r.links != nil && r.links.mayBeLinked(record) {
		return r.links.hold(record)
	}
	return r.found(record)
}

// found sends a record on its way: a delete to the second look, any other to the report.
func (r *dryRun) found(record wire.File) error {
	switch {
	case r.heldRecords != nil:
		return r.heldRecords.Add(record)
	case record.Op == wire.Delete:
		return r.deletes.Add(record)
	}
	return r.report.Found(record)
}

func (r *dryRun) releaseHeld() error {
	held := r.heldRecords
	r.heldRecords = nil
	for record, err := range held.All() {
		if err != nil {
			return err
		}
		if err := r.found(record); err != nil {
			return err
		}
	}
	return nil
}
