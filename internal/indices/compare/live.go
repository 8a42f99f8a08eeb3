package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/schemadiff"
)

// A Live is a comparison of two clusters as a finder.Job. A unit is a pair, by its selection.Pair.Unit.
type Live struct {
	// scan is copied for each plan. Its caveats are those of the last plan of the whole job.
	scan    *scan
	watcher *watcher

	// jobs are the pairs as they were last planned, by unit.
	jobs map[string]*job
	// listable are those that a list of records may name, by their names in the target.
	listable map[string]*job
	// byTargetName has a naming for each name that records have carried.
	byTargetName sync.Map
}

// A livePlan is some pairs, and the definitions that they need.
type livePlan struct {
	scan *scan
	jobs []*job
	schemadiff.Plan
}

// NewLive fails where a plain run would before it reads a document. The lists of ids
// that the feeds need are kept beside stateFile, unless that is "". The Live must be closed.
func NewLive(ctx context.Context, clusters Clusters, options Options, sink *finder.Sink, stateFile string) (*Live, error) {
	l := &Live{scan: newScan(ctx, clusters, options, sink), jobs: map[string]*job{}}
	// The faults of single pairs come again with the first real plan, where they can be tried again.
	trial := *l.scan
	trial.sink = quietSink(sink)
	trial.caveats = caveats.New(trial.sink)
	jobs, err := trial.plan(ctx)
	if err == nil {
		err = trial.findShares(jobs)
	}
	if err != nil {
		return nil, err
	}
	// A file of --query is read once, since the lists of ids depend on it.
	l.scan.query = trial.query
	if trial.query != "" {
		l.scan.options.Query = `{"query":` + trial.query + "}"
	}
	l.watcher = newWatcher(*l.scan, stateFile)
	l.scan.watcher = l.watcher
	return l, nil
}

// Close completes the summary.
func (l *Live) Close() {
	l.scan.caveats.AddToSummary()
	l.watcher.close()
}

// Name spells what is compared.
func (l *Live) Name() string {
	options, choice := l.scan.options, l.scan.options.Indices
	name := fmt.Sprintf("%s/%s %s/%s", l.scan.clusters.Source.Label, choice.SourceIndex, l.scan.clusters.Target.Label, choice.TargetIndex)
	lists := map[string][]string{
		"pair": choice.Pairs, "index-pattern": choice.Patterns, "exclude": choice.Excludes, "ids": options.IDs, "ignore-field": options.IgnoreFields,
	}
	if l.scan.query != "" {
		lists["query"] = []string{l.scan.query}
	}
	for _, flag := range slices.Sorted(maps.Keys(lists)) {
		if len(lists[flag]) > 0 {
			name += fmt.Sprintf(" --%s %q", flag, slices.Sorted(slices.Values(lists[flag])))
		}
	}
	switches := map[string]bool{"dot-indices": choice.DotIndices, "schema": options.Schema, "allow-partial-source": options.AllowPartialSource}
	for _, flag := range slices.Sorted(maps.Keys(switches)) {
		if switches[flag] {
			name += " --" + flag
		}
	}
	return name
}

// plan describes some units anew, or with none all, and prints the definitions that must come before their documents.
func (l *Live) plan(ctx context.Context, units []string) (*livePlan, error) {
	l.forgetChanged()
	s := *l.scan
	// Objects are compared for all pairs at once: what only one pair leaves unused is not extra.
	whole := units == nil || s.options.Schema
	if whole {
		s.caveats = caveats.New(s.sink)
	} else {
		s.onlyUnits = units
	}
	jobs, err := s.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.findShares(jobs); err != nil {
		return nil, err
	}
	definitions, err := s.planDefinitions(ctx, jobs)
	if err != nil {
		return nil, err
	}
	if whole {
		l.scan.caveats = s.caveats
		clear(l.jobs)
	}
	for _, unit := range units {
		delete(l.jobs, unit)
	}
	for _, j := range jobs {
		j.fields = j.watchFields()
		l.jobs[j.unit] = j
		l.byTargetName.Store(j.targetName, j.naming())
	}
	return &livePlan{&s, jobs, definitions}, s.printAll(definitions.BeforeData)
}

func (l *Live) forgetChanged() {
	for unit := range l.watcher.layouts.takeChanged() {
		delete(l.jobs, unit)
	}
}

// Compare implements finder.Job.
func (l *Live) Compare(ctx context.Context, units []string) error {
	plan, err := l.plan(ctx, units)
	if err != nil {
		return err
	}
	if units != nil {
		plan.scan.onlyUnits = units
		plan.jobs = slices.DeleteFunc(plan.jobs, func(j *job) bool { return !slices.Contains(units, j.unit) })
	}
	if err := plan.scan.compareDocuments(ctx, plan.jobs); err != nil {
		return err
	}
	return plan.scan.printAfterData(plan.Plan)
}

// Definitions implements finder.Job.
func (l *Live) Definitions(ctx context.Context) error {
	plan, err := l.plan(ctx, nil)
	if err != nil {
		return err
	}
	return plan.scan.printAfterData(plan.Plan)
}
