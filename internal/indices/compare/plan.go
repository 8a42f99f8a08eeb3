package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/selection"
	"syncpipe/internal/indices/mapping"
)

// plan returns a job for each pair of indices. It checks all that can be checked before a scroll opens.
func (s *scan) plan(ctx context.Context) ([]*job, error) {
	var err error
	s.query, err = ReadQuery(s.options.Query)
	if err != nil {
		return nil, fmt.Errorf("--query: %w", err)
	}
	if s.query == "" && s.options.Query != "" {
		s.sink.Warn("the query is an empty object, so it leaves no document out")
	}
	s.readPrivileges(ctx, indices.Source, s.clusters.Source)
	if !s.isDump() {
		s.readPrivileges(ctx, indices.Target, s.clusters.Target)
	}
	mappings := indices.SharedMappings{}
	selector := selection.Selector{
		Options:          s.options.Indices,
		Source:           s.clusters.Source,
		Target:           s.clusters.Target,
		SourcePrivileges: s.privileges[indices.Source],
		CopiesAliases:    s.options.Schema,
		Mappings:         mappings,
		Sink:             s.sink,
		Caveats:          s.caveats,
	}
	selected, err := selector.Select(ctx)
	if err != nil {
		return nil, err
	}

	jobs, byTarget, err := s.planPairs(ctx, selected.Pairs, mappings)
	if err != nil {
		return nil, err
	}
	if err := s.checkNoSourceIsATarget(selected.Pairs, byTarget); err != nil {
		return nil, err
	}
	for _, name := range selected.OnlyInTarget {
		if byTarget[name] == nil && (s.onlyUnits == nil || slices.Contains(s.onlyUnits, name)) { // else a pair reaches it through an alias
			s.sink.Warn("index " + name + " is only in the target, and is left as it is")
			s.caveats.Omit(caveats.TargetOnlyIndices, name)
		}
	}
	return jobs, nil
}

// planPairs also returns the jobs by the concrete name of their target, where that exists.
func (s *scan) planPairs(ctx context.Context, pairs []selection.Pair, mappings indices.SharedMappings) (jobs []*job, byTarget map[string]*job, err error) {
	byTarget = map[string]*job{}
	for _, pair := range pairs {
		if !s.partReaches(pair) || (s.onlyUnits != nil && !slices.Contains(s.onlyUnits, pair.Unit())) {
			continue
		}
		j, err := s.newJob(ctx, pair)
		if err != nil {
			isWholeRun := len(pairs) == 1 && !pair.Implied
			if isWholeRun || ctx.Err() != nil {
				return nil, nil, err
			}
			s.sink.FaultAt(finder.Item{Unit: pair.Unit()}, err) // one odd index should not keep all the others from being read
			continue
		}
		jobs = append(jobs, j)
		if j.target == nil {
			continue
		}
		mappings.Share(j.target.index)
		// Two aliases may lead to one index. Each pair would take the other's documents for extra.
		concrete := j.target.index.Name
		if other := byTarget[concrete]; other != nil {
			return nil, nil, fmt.Errorf("both %s and %s would go to %s", other.Name(), j.Name(), concrete)
		}
		byTarget[concrete] = j
	}
	return jobs, byTarget, nil
}

// checkNoSourceIsATarget refuses pairs such as a=b and b=c within one cluster.
func (s *scan) checkNoSourceIsATarget(pairs []selection.Pair, byTarget map[string]*job) error {
	for _, pair := range pairs {
		writer := byTarget[pair.Source.Name]
		if writer != nil && s.isSameIndex(pair.Source, writer.target.index) {
			return fmt.Errorf("%s would be repaired from %s while it is read for %s; run the two pairs one after the other", pair.Source.Name, writer.Name(), pair.TargetName)
		}
	}
	return nil
}

// isSameIndex looks at the indices' uuids too, since clones of a cluster share the cluster's.
func (s *scan) isSameIndex(inSource, inTarget *indices.Index) bool {
	return s.clusters.Source.UUID == s.clusters.Target.UUID && indices.SameIndex(inSource, inTarget)
}

func (s *scan) newJob(ctx context.Context, pair selection.Pair) (*job, error) {
	j := &job{
		scan:       s,
		unit:       pair.Unit(),
		targetName: pair.TargetName,
		source:     &sideIndex{side: indices.Source, cluster: s.clusters.Source, index: pair.Source, name: pair.SourceName},
	}
	if !s.isDump() {
		if err := j.findTarget(ctx); err != nil {
			return nil, err
		}
	}
	j.warnOfAliasAsIndex()
	if s.isDump() && pair.Source.DataStream != "" {
		s.sink.Partial("the dump holds single backing indices of a data stream")
	}
	if s.isDump() && j.source.hasSeveralTypes() {
		s.sink.Warn(fmt.Sprintf("%s has the types %s; where they share an id, only Elasticsearch 5 can take them into one index", pair.Source.Name, strings.Join(pair.Source.Types, ", ")))
	}
	for _, x := range j.sides() {
		if err := s.checkSourceMode(x); err != nil {
			return nil, err
		}
		if err := x.sample(ctx, s.queryFor(x.index)); err != nil {
			return nil, fmt.Errorf("cannot search %s: %w", x.index.Name, err)
		}
		j.checkPrivileges(x)
	}
	j.source.figures = s.sink.Units().Named(j.targetName)
	return j, nil
}

// findTarget leaves the job without a target if there is no such index.
func (j *job) findTarget(ctx context.Context) error {
	sourceCluster, targetCluster := j.scan.clusters.Source, j.scan.clusters.Target
	found, err := targetCluster.Resolve(ctx, j.targetName)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return j.checkWholeStreams(nil)
	}
	if len(found) > 1 {
		return selection.SeveralIndicesError(targetCluster, j.targetName, found)
	}
	source := j.source
	target := &sideIndex{side: indices.Target, cluster: targetCluster, index: found[0], name: j.targetName}
	if j.scan.isSameIndex(source.index, target.index) {
		return fmt.Errorf("source and target are the same index: %s and %s are one cluster, and both lead to %s", sourceCluster.Label, targetCluster.Label, target.index.Name)
	}
	if err := j.checkWholeStreams(target.index); err != nil {
		return err
	}
	j.noteDifferentKinds(target)
	sourceKeepsTypes := sourceCluster.Dialect.ManyTypes() || source.hasSeveralTypes()
	if target.hasSeveralTypes() && !sourceKeepsTypes {
		return fmt.Errorf("%s has several types in the target and not in the source, so its documents can't be paired", j.targetName)
	}
	j.target = target
	if j.scan.watcher != nil {
		j.scan.watcher.layouts.noteTarget(j.unit, target.index)
	}
	j.byType = target.hasSeveralTypes() || (source.hasSeveralTypes() && targetCluster.Dialect.ManyTypes())
	return nil
}

// checkSourceMode refuses an index that can't give its documents back.
func (s *scan) checkSourceMode(x *sideIndex) error {
	worst := mapping.StoredSource
	for _, index := range x.index.Concrete() {
		worst = max(worst, mapping.SourceModeOf(index))
	}
	switch worst {
	case mapping.DisabledSource:
		return fmt.Errorf("%s has _source disabled, so its documents can't be read", x)
	case mapping.PartialSource:
		if !s.options.AllowPartialSource {
			return fmt.Errorf("%s keeps only some fields in _source (includes or excludes), so the rest can't be compared or copied; --allow-partial-source goes on without them", x)
		}
		s.caveats.Omit(caveats.PartialSources, x.index.Name)
	case mapping.SyntheticSource:
		s.sink.Warn(fmt.Sprintf("%s has a synthetic _source: documents come back reordered and reworded, and may differ from what was sent", x))
	case mapping.StoredSource:
	}
	return nil
}
