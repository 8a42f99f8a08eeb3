// Package compare finds the documents in which a target differs from its source.
// A dump is the case of no target.
//
// The packages below it do the steps: selection pairs the indices, scroll reads
// them, join finds the suspects, and secondlook gives the verdict on each.
package compare

import (
	"context"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/indices/compare/share"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// Clusters are the two ends of a scan. Target is nil for a dump.
type Clusters struct {
	Source, Target *indices.Cluster
}

func (c Clusters) all() []*indices.Cluster {
	if c.Target == nil {
		return []*indices.Cluster{c.Source}
	}
	return []*indices.Cluster{c.Source, c.Target}
}

func (c Clusters) answer(ctx context.Context) bool {
	return !slices.ContainsFunc(c.all(), func(cluster *indices.Cluster) bool { return !cluster.Answers(ctx) })
}

// A scan is what the jobs of one run share.
type scan struct {
	clusters Clusters
	options  Options
	sink     *finder.Sink
	caveats  *caveats.Reporter
	limits   *scroll.Limits

	query      string // Options.Query, as a clause
	privileges [2]indices.Privileges
	jobsAtOnce int // which share the memory
	// shares are by a job's source. One that has none is read whole.
	shares map[*sideIndex]share.Share

	// onlyUnits, if not nil, are the pairs to take.
	onlyUnits []string
	// watcher is nil in a plain run.
	watcher *watcher
}

func newScan(ctx context.Context, clusters Clusters, options Options, sink *finder.Sink) *scan {
	s := &scan{clusters: clusters, options: options, sink: sink, caveats: caveats.New(sink)}
	options.Cover(sink, s.isDump())
	s.limits = &scroll.Limits{Caveats: s.caveats, FixedKeepAlive: options.ScrollTime != 0}
	for _, cluster := range clusters.all() {
		cluster.WaitWhileBusy(sink.Warn)
		cluster.WaitWhileAway(ctx, sink.Warn)
	}
	return s
}

// Run checks every pair of indices, and then gives their records to the sink.
func Run(ctx context.Context, clusters Clusters, options Options, sink *finder.Sink) error {
	s := newScan(ctx, clusters, options, sink)
	defer s.caveats.AddToSummary()
	if s.isDump() {
		sink.Dumping()
	}
	jobs, err := s.plan(ctx)
	if err != nil {
		return err
	}
	if sink.Splitting() > 0 {
		return s.split(ctx, jobs)
	}
	if err := s.findShares(jobs); err != nil {
		return err
	}
	return s.withDefinitions(ctx, jobs, s.compareDocuments)
}

func (s *scan) compareDocuments(ctx context.Context, jobs []*job) error {
	s.jobsAtOnce = min(s.options.parallelism(), len(jobs))
	loop := finder.Loop[*job]{Sink: s.sink, AtOnce: s.jobsAtOnce, StoresAnswer: s.clusters.answer, Finished: func(j *job, failed bool) {
		j.source.figures.Finish(!failed)
		if !failed {
			j.summarise()
		}
	}}
	loop.ItemUnit = func(j *job) string { return j.unit }
	if err := loop.Run(ctx, jobs); err != nil {
		return err
	}
	s.warnOfUnseenIDs(jobs)
	return nil
}

func (s *scan) isDump() bool { return s.clusters.Target == nil }

// warnOfUnseenIDs is for --ids that are mistyped, which would otherwise seem to have no differences.
func (s *scan) warnOfUnseenIDs(jobs []*job) {
	countedAll := s.sink.Part().Whole() && s.sink.Wants(wire.Create) && s.sink.Wants(wire.Update) && s.sink.Wants(wire.Delete)
	if !countedAll || s.onlyUnits != nil || s.sink.Following() {
		return
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(s.options.IDs)))
	unseen := int64(len(distinct))
	for _, j := range jobs {
		unseen -= j.same.Load() + j.tally.Counts().Total()
	}
	if unseen > 0 {
		s.sink.Warn(report.Plural(unseen, "id", "ids") + " of those given matched no document; --ids takes commas between them, and no spaces")
	}
}
