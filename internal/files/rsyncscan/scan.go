// Package rsyncscan finds the differences between file trees by reading a dry run of rsync.
package rsyncscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/wire"
)

// Run reports every difference, with a dry run for each source, side by side.
func Run(ctx context.Context, options scan.Options, settings rsync.Settings, report scan.Report) error {
	asked, err := settings.Parse(rsyncopts.Finder)
	if err != nil {
		return err
	}
	scope := options.Scope()
	report = scope.OnlyThisPart(report)
	args := slices.Concat(rulesForPart(options.Part), dryRunArgs(options.Criteria, scope, asked, !settings.NoDefaults, report.Wants(wire.Delete)))
	if options.Job.Relative {
		args = append(args, "--relative")
	}
	// From here on, it makes no difference whether -c and the like stood before the -- or after it.
	effective := options
	effective.Criteria = MergeCriteria(options.Criteria, asked)

	job := options.Job
	if err := effective.CheckHardLinks(report); err != nil {
		return err
	}
	if err := refuseOverlap(job.Sources); err != nil {
		return err
	}
	client, err := rsync.NewClient(job, settings, asked.Options, options.Log)
	if err != nil {
		return err
	}
	options.AtExit(client.Close)

	severalSources := len(job.Sources) > 1
	target := job.Target
	if severalSources {
		target = target.Dir() // as with rsync, they go into a directory, even one that is missing
	}
	unlistedWarning := secondlook.NewWarning(report.Warn)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Workers, -1))
	for from, source := range job.Sources {
		group.Go(func() error {
			rules := newDeleteRules(ctx, options, asked, client, from, report)
			deletes := secondlook.NewDeletes(secondlook.Options{
				Source: source, From: from, Lookup: lookupFor(source, client, asked.Options),
				MayBeHidden: asked.Options.Any(rsyncopts.Hides), Hides: rules.hides, Report: rules, Warning: unlistedWarning,
			})
			defer deletes.Close()
			r := &dryRun{
				options: effective, client: client, report: report, source: source, from: from, deletes: deletes,
				call: rsync.Call{Args: args, From: source.Place, To: target, Stdin: scope.Rules.ForRsync()},
			}
			err := r.run(ctx)
			if _, ofThisSource := errors.AsType[sourceError](err); ofThisSource && severalSources {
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
					"use the walk engine, or a run for each", earlier, later)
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
