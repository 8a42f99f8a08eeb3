package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// dryRun is the rsync engine: a dry run for each source, side by side.
func (s *Scan) dryRun(ctx context.Context, report Report) error {
	options, args, err := s.rsyncOptions()
	if err != nil {
		return err
	} else if s.HardLinks && !s.Part.Whole() { // among the RSYNC-OPTIONS
		return errLinksInParts
	}
	if err := refuseOverlap(s.Job.Sources); err != nil {
		return err
	}
	client, err := rsync.NewClient(s.Job, s.Rsync, options, s.Log)
	if err != nil {
		return err
	}
	s.AtExit(client.Close)
	s.warnOfSplitLinks(report)

	// As with rsync, several sources go into a directory, even one that is missing.
	target := s.Job.Target
	if len(s.Job.Sources) > 1 {
		target = target.Dir()
	}
	var unlisted sync.Once
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(s.Workers, -1))
	for from, source := range s.Job.Sources {
		r := &dryRun{
			Scan: s, client: client, report: report, source: source, from: from,
			call: rsync.Call{Args: append(pruning(s.Part), args...), From: source.Place, To: target, Stdin: s.Rules.ForRsync()},
		}
		r.deletes = &secondLook{
			source: source, from: from, options: options, lookup: client.Lookup(options), report: report, warning: &unlisted,
		}
		group.Go(func() error {
			err := r.run(ctx)
			if _, ofThisSource := errors.AsType[sourceError](err); ofThisSource && len(s.Job.Sources) > 1 {
				report.Fault(err)
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// A sourceError ends the scan of one source, and not that of the others.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// refuseOverlap is needed because each rsync would list the other's files for deletion.
func refuseOverlap(sources []files.Source) error {
	for i, a := range sources {
		for _, b := range sources[:i] {
			ab, _ := path.Match(a.Top, b.Top)
			ba, _ := path.Match(b.Top, a.Top)
			if a.Top == b.Top || a.Top == files.Root || b.Top == files.Root || a.Wildcard && (ab || b.Wildcard) || b.Wildcard && ba {
				return fmt.Errorf("sources %s and %s overlap in the target, which the rsync engine can't compare; "+
					"use the walk engine, or a run for each", b, a)
			}
		}
	}
	return nil
}

// A dryRun compares one source.
type dryRun struct {
	*Scan
	client  *rsync.Client
	report  Report
	source  files.Source
	from    int
	call    rsync.Call
	deletes *secondLook

	// early holds the records that come before any sign that the source isn't empty.
	early *spill.Sorter
	links *linkScan // nil without --hard-links
	seen  bool
	// staying is the last directory that can't be deleted for what it holds.
	staying string
}

func (r *dryRun) run(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.early = spill.NewSorter(sorterMemory)
	defer r.early.Close()
	defer r.deletes.close()
	if r.HardLinks {
		r.links = newLinkScan(r)
		defer r.links.close()
	}
	// Without --force or --delete, a directory in a file's way would hide the file.
	call := r.call
	call.Args = append(slices.Clip(call.Args), "--force")
	if r.report.Wants(wire.Delete) {
		call.Args = append(call.Args, "--delete")
	}
	var blocked []string
	call.Item, call.Message = r.take, func(m rsync.Message) {
		if path, ok := m.InTheWay(); ok {
			blocked = append(blocked, path)
		}
	}
	if err := r.judge(r.client.Run(ctx, call), len(blocked) > 0); err != nil {
		return err
	}
	if r.early != nil {
		if err := r.refuseEmpty(ctx, r.client, r.source); errors.Is(err, files.ErrEmptySource) {
			return err
		} else if err != nil {
			return sourceError{err}
		}
		if err := r.releaseEarly(); err != nil {
			return err
		}
	}
	if err := r.deletes.finish(ctx); err != nil {
		return err
	}
	for _, path := range blocked {
		// rsync prints no item where a directory that holds excluded entries is in the way.
		if err := r.changed(wire.File{Op: wire.Update, Path: wire.Bytes(path), Why: []wire.Reason{wire.WhyType}, From: r.from}); err != nil {
			return err
		}
	}
	if r.links != nil {
		return r.links.finish(ctx)
	}
	return nil
}

// judge reports the parts that rsync couldn't read, and returns an error if the
// run as a whole has failed.
func (r *dryRun) judge(err error, blocked bool) error {
	exit, exited := errors.AsType[*rsync.ExitError](err)
	if exited {
		exit.Problems = slices.DeleteFunc(exit.Problems, func(m rsync.Message) bool { _, ok := m.InTheWay(); return ok })
	}
	switch {
	case err == nil && !r.seen && r.source.Top == files.Root:
		return sourceError{fmt.Errorf("rsync listed nothing of %s, so nothing was compared", r.source)}
	case !exited:
		return err
	case !r.seen && !blocked && len(exit.Problems) == 0 && exit.Partial():
		return sourceError{fmt.Errorf("source %s: no such file or directory", r.source)}
	case !r.seen && !blocked || !exit.Partial():
		return sourceError{fmt.Errorf("cannot compare %s with %s: %w", r.source, r.Job.Target, err)}
	case len(exit.Problems) == 0 && !blocked:
		return rsync.IgnoreVanished(err)
	}
	for _, problem := range exit.Problems {
		r.report.Fault(errors.New(string(problem)))
	}
	return nil
}

func (r *dryRun) take(item rsync.Item) error {
	r.seen = true
	f := wire.File{Op: wire.Update, Path: wire.Bytes(item.Path), Type: item.Type, Size: item.Size, From: r.from}
	switch item.Event {
	case rsync.NotEmpty:
		r.staying = item.Path
		return nil
	case rsync.Unsupported:
		r.report.Warn("rsync skips " + r.source.Base.Join(item.Path).String() + " for its type")
		r.report.NotCompared("entries that rsync skips for their type")
		return nil
	case rsync.Deleted:
		// A dry run goes on to "delete" the directories that it has just said stay.
		if files.Within(r.staying, item.Path) || r.links != nil && r.links.repeated(item.Path) {
			return nil
		}
		r.report.Scanned(1)
		f.Op, f.From = wire.Delete, 0
		return r.found(f)
	case rsync.Listed:
	}
	r.report.Scanned(1)
	if r.early != nil && (item.Path != r.source.Top || item.Type != wire.Dir) {
		if err := r.releaseEarly(); err != nil {
			return err
		}
	}
	if r.Checksum && item.Unread {
		r.report.Fault(fmt.Errorf("rsync cannot read %s to compare it", r.source.Base.Join(item.Path)))
		return nil
	}
	if item.Linked && r.links != nil {
		r.links.any = true
	}
	if f.Why = r.reasons(item); item.New {
		f.Op = wire.Create
	} else if len(f.Why) == 0 {
		return nil
	}
	return r.changed(f)
}

// reasons makes rsync's account of times mean what the walker's does.
func (r *dryRun) reasons(item rsync.Item) []wire.Reason {
	i := slices.Index(item.Why, wire.WhyMtime)
	switch {
	case i >= 0 && r.SizeOnly:
		return slices.Delete(item.Why, i, i+1)
	case i >= 0 && r.ModifyWindow < 0:
		item.Why[i] = wire.WhyNanoseconds // the seconds may differ too
	}
	return item.Why
}

// changed takes an entry that is to be copied.
func (r *dryRun) changed(f wire.File) error {
	if r.links != nil && r.links.mayBeLinked(f) {
		return r.links.hold(f)
	}
	return r.found(f)
}

func (r *dryRun) found(f wire.File) error {
	if r.early != nil {
		return r.early.Add(nil, member{File: f}.encode())
	}
	return r.print(f)
}

func (r *dryRun) print(f wire.File) error {
	if f.Op == wire.Delete {
		return r.deletes.add(f)
	}
	return r.report.Found(f)
}

func (r *dryRun) releaseEarly() error {
	early := r.early
	r.early = nil
	for entry, err := range early.All() {
		var m member
		if err == nil {
			m, err = decodeMember(entry.Value)
		}
		if err == nil {
			err = r.print(m.File)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
