package compare

import (
	"context"
	"fmt"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/indices/compare/secondlook"
	"syncpipe/internal/indices/compare/selection"
)

// A Target is the target's half of a scan, for a source that is no cluster.
type Target struct {
	scan     *scan
	mappings indices.SharedMappings
}

// NewTarget tells what the account may not see.
func NewTarget(ctx context.Context, cluster *indices.Cluster, options Options, sink *finder.Sink, tell *caveats.Reporter) *Target {
	s := &scan{clusters: Clusters{Target: cluster}, options: options, sink: sink, caveats: tell, jobsAtOnce: options.parallelism()}
	s.limits = &scroll.Limits{Caveats: tell, FixedKeepAlive: options.ScrollTime != 0}
	cluster.WaitWhileBusy(sink.Warn)
	cluster.WaitWhileAway(ctx, sink.Warn)
	s.readPrivileges(ctx, indices.Target, cluster)
	return &Target{scan: s, mappings: indices.SharedMappings{}}
}

// AtOnce is how many of its indices may be read at a time.
func (t *Target) AtOnce() int { return t.scan.jobsAtOnce }

// A TargetIndex is an index or a data stream of a Target.
type TargetIndex struct {
	// job has no source.
	job *job
}

// Find returns what a name leads to, or nil.
func (t *Target) Find(ctx context.Context, name string) (*TargetIndex, error) {
	cluster := t.scan.clusters.Target
	found, err := cluster.Resolve(ctx, name)
	switch {
	case err != nil || len(found) == 0:
		return nil, err
	case len(found) > 1:
		return nil, selection.SeveralIndicesError(cluster, name, found)
	case found[0].DataStream != "":
		return nil, backingIndexError(cluster, found[0])
	}
	t.mappings.Share(found[0])
	j := &job{scan: t.scan, targetName: name, target: &sideIndex{side: indices.Target, cluster: cluster, index: found[0], name: name}}
	j.checkPrivileges(j.target)
	return &TargetIndex{job: j}, t.scan.checkSourceMode(j.target)
}

// Index describes it.
func (x *TargetIndex) Index() *indices.Index { return x.job.target.index }

// Read hands the workers every document that the options choose.
func (x *TargetIndex) Read(ctx context.Context, newWorker func() scroll.Worker) error {
	j, side := x.job, x.job.target
	if err := j.catchUpWithStream(ctx, side); err != nil {
		return err
	}
	if err := j.refresh(ctx, side); err != nil {
		return err
	}
	if err := side.sample(ctx, j.scan.queryFor(side.index)); err != nil {
		return fmt.Errorf("cannot search %s: %w", side.index.Name, err)
	}
	if _, err := j.read(ctx, []*sideIndex{side}, true, newWorker); err != nil {
		return err
	}
	return x.CheckUnchanged(ctx)
}

// CheckUnchanged fails if the name has stopped leading to what was read.
func (x *TargetIndex) CheckUnchanged(ctx context.Context) error {
	side := x.job.target
	found, err := side.cluster.Resolve(ctx, side.name)
	if err == nil && (len(found) != 1 || !indices.SameIndex(found[0], side.index)) {
		return fmt.Errorf("%s: during the run, %s was deleted, made anew or pointed at another index; compare it again", side.cluster.Label, side.name)
	}
	return err
}

// SecondLook returns the verdicts of a checker that lacks only its target.
func (x *TargetIndex) SecondLook(ctx context.Context, checker secondlook.Checker, suspects []join.Suspect) ([]secondlook.Verdict, error) {
	side := x.job.target
	for range maxLooks {
		asked := side.latest()
		checker.Clusters[indices.Target], checker.Indices[indices.Target] = side.cluster, asked
		verdicts, checkErr := checker.Check(ctx, suspects)
		current, err := side.cluster.Current(ctx, asked)
		if err != nil {
			return nil, err
		}
		if current == asked {
			return verdicts, checkErr
		}
		side.rolledOver.Store(current)
	}
	return nil, fmt.Errorf("%s kept rolling over while it was read; compare it again", side)
}
