// Package rsyncscan finds the differences between file trees by reading a dry run of rsync.
package rsyncscan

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
	"syncpipe/internal/files/exclusions"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/wire"
)

// An Engine is the scan.Engine that makes a dry run for each source, side by side.
type Engine struct {
	// options has the criteria of the RSYNC-OPTIONS too, so it makes no difference whether -c stood before the -- or after it.
	options scan.Options
	// flags are the criteria that stood before the --.
	flags        scan.Criteria
	withDefaults bool
	asked        *rsyncopts.Parsed
	scope        *scan.Scope
	client       *rsync.Client
	// rules reads all the rules when it is first called, since a pipe that holds some is for rsync to read.
	rules      func() (filter.Rules, error)
	slowNotice sync.Once
}

// NewEngine returns an Engine, which must be closed.
func NewEngine(options scan.Options, settings rsync.Settings) (*Engine, error) {
	asked, err := settings.Parse(rsyncopts.Finder)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, flags: options.Criteria, withDefaults: !settings.NoDefaults, asked: asked, scope: options.Scope()}
	e.options.Criteria = MergeCriteria(options.Criteria, asked)
	e.rules = sync.OnceValues(func() (filter.Rules, error) {
		all := options
		var err error
		all.Rules, err = AllRules(options.Rules, asked)
		return all.Scope().Rules, err
	})
	if err := refuseOverlap(options.Job.Sources); err != nil {
		return nil, err
	}
	e.client, err = rsync.NewClient(options.Job, settings, asked.Options, options.Log)
	if err != nil {
		return nil, err
	}
	options.AtExit(e.client.Close)
	return e, nil
}

// Run reports every difference, once.
func Run(ctx context.Context, options scan.Options, settings rsync.Settings, report scan.Report) error {
	e, err := NewEngine(options, settings)
	if err != nil {
		return err
	}
	defer e.Close()
	return e.Scan(ctx, scan.Focus{}, report)
}

// KeepConnections saves a login for each run of rsync. It must come before the first scan.
func (e *Engine) KeepConnections() { e.client.Share(len(e.options.Job.Sources)) }

// Close implements scan.Engine.
func (e *Engine) Close() { e.client.Close() }

// Scan implements scan.Engine.
func (e *Engine) Scan(ctx context.Context, focus scan.Focus, report scan.Report) error {
	if err := e.options.CheckHardLinks(report); err != nil {
		return err
	}
	report = e.scope.OnlyThisPart(report)
	unlisted := secondlook.WarningFor(focus, report)
	sources := e.options.Job.Sources
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(e.options.Workers, -1))
	for from, source := range sources {
		group.Go(func() error {
			err := e.scanSource(ctx, from, focus, report, unlisted)
			if _, ofThisSource := errors.AsType[sourceError](err); ofThisSource && len(sources) > 1 {
				if !source.Wildcard {
					err = scan.PathError{Path: source.Top, Err: err}
				}
				report.Fault(err)
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// wholeCall returns the dry run of all of a source.
func (e *Engine) wholeCall(source files.Source, withDeletes bool) rsync.Call {
	job := e.options.Job
	args := slices.Concat(rulesForPart(e.options.Part), dryRunArgs(e.flags, e.scope, e.asked, e.withDefaults, withDeletes))
	if job.Relative {
		args = append(args, "--relative")
	}
	target := job.Target
	if len(job.Sources) > 1 {
		target = target.Dir() // as with rsync, they go into a directory, even one that is missing
	}
	return rsync.Call{Args: args, From: source.Place, To: target, Stdin: e.scope.Rules.ForRsync()}
}

func (e *Engine) scanSource(ctx context.Context, from int, focus scan.Focus, report scan.Report, unlisted *secondlook.Warning) error {
	source := e.options.Job.Sources[from]
	call := e.wholeCall(source, report.Wants(wire.Delete))
	judge := sync.OnceValues(func() (*exclusions.Judge, error) {
		rules, err := e.rules()
		read := func(source files.Source, path string) ([]byte, error) {
			return e.client.Fetch(ctx, source, path, filter.ReadFile)
		}
		return exclusions.New(e.options.Job, &rules, read), err
	})
	plan := listPlan{needsWholeScan: true}
	if focus.Paths != nil {
		paths := pathsIn(source, focus)
		if len(paths) == 0 {
			return nil
		}
		judge, err := judge()
		if err == nil {
			plan, err = e.planList(ctx, from, paths, focus, judge)
		}
		if err != nil || !plan.needsWholeScan && len(plan.entries) == 0 {
			return err
		}
		if !plan.needsWholeScan {
			if call, err = e.withList(call, from, plan, focus.Subtrees); err != nil {
				return err
			}
		}
		report = onlyInFocus(focus, report)
	}
	rules := newDeleteRules(ctx, e, from, judge, report)
	// rsync asks no rule before it deletes a listed path that is missing.
	rules.asksProtection = rules.asksProtection || !plan.needsWholeScan
	deletes := secondlook.NewDeletes(secondlook.Options{
		Source: source, From: from, Lookup: lookupFor(source, e.client, e.asked.Options),
		MayBeHidden: e.asked.Options.Any(rsyncopts.Hides), Hides: rules.hides, Report: rules, Warning: unlisted,
	})
	defer deletes.Close()
	r := &dryRun{
		options: e.options, focus: focus, client: e.client, report: report, source: source, from: from, deletes: deletes, call: call,
		linkArgs: slices.Concat(e.asked.Options.Only(rsyncopts.Follows), e.asked.Options.Named("keep-dirlinks")).Args(),
	}
	if err := r.run(ctx); err != nil || focus.Equal == nil {
		return err
	}
	// Those that the target has are reported by now, which overrules this.
	for _, path := range plan.absent {
		focus.Equal(wire.File{Op: wire.Delete, Path: wire.Bytes(path)})
	}
	return nil
}

// A sourceError ends the scan of one source, and not that of the others.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// lookupFor returns how the second look asks a source, or nil if lstat sees it as rsync does.
func lookupFor(source files.Source, client *rsync.Client, userOptions rsyncopts.Options) secondlook.Lookup {
	if !source.Remote() && !userOptions.Any(rsyncopts.Follows) {
		return nil
	}
	lookup := client.Lookup(userOptions)
	return func(ctx context.Context, paths []string) (map[string]secondlook.Entry, error) {
		candidates, err := lookup.Candidates(ctx, source, paths)
		if err != nil {
			return nil, sourceError{err}
		}
		items, err := lookup.Trace(ctx, source, candidates, nil)
		if err != nil {
			return nil, sourceError{err}
		}
		entries := map[string]secondlook.Entry{}
		for path, item := range items {
			entries[path] = secondlook.Entry{Type: item.Type, Size: item.Size}
		}
		return entries, nil
	}
}

// refuseOverlap is needed because each rsync would list the other's files for deletion.
func refuseOverlap(sources []files.Source) error {
	for i, later := range sources {
		for _, earlier := range sources[:i] {
			if mayOverlap(earlier, later) {
				return fmt.Errorf("sources %s and %s overlap in the target, which the rsync engine can't compare; "+
					"use the native engine, or a run for each", earlier, later)
			}
		}
	}
	return nil
}

// mayOverlap reports whether two sources may have the same place in the target.
func mayOverlap(a, b files.Source) bool {
	switch {
	case files.Within(a.Top, b.Top), files.Within(b.Top, a.Top):
		return true
	case a.Wildcard && b.Wildcard:
		return true // only the far side knows what they match
	}
	return wildcardMatches(a, b.Top) || wildcardMatches(b, a.Top)
}

func wildcardMatches(source files.Source, name string) bool {
	matches, _ := path.Match(source.Top, name) // a malformed pattern matches nothing
	return source.Wildcard && matches
}
