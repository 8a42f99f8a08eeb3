package compare

import (
	"context"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/schemadiff"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/wire"
)

// withDefinitions prints what the documents need, has them compared, and then prints what would act on them.
func (s *scan) withDefinitions(ctx context.Context, jobs []*job, compareDocuments func(context.Context, []*job) error) error {
	plan, err := s.planDefinitions(ctx, jobs)
	if err != nil {
		return err
	}
	if err := s.printAll(plan.BeforeData); err != nil {
		return err
	}
	if err := compareDocuments(ctx, jobs); err != nil {
		return err
	}
	return s.printAfterData(plan)
}

func (s *scan) printAfterData(plan schemadiff.Plan) error {
	if someDocuments := s.options.Query != "" || len(s.options.IDs) > 0; someDocuments && len(plan.AfterData) > 0 {
		s.sink.Warn("only some documents are taken, yet --schema goes on to aliases, pipelines and policies, " +
			"which would act on the documents that a later run brings")
	}
	return s.printAll(plan.AfterData)
}

// planDefinitions prints nothing, and may be called again with jobs that describe their indices anew.
func (s *scan) planDefinitions(ctx context.Context, jobs []*job) (schemadiff.Plan, error) {
	for _, j := range jobs {
		s.noteMixedTypes(j.source.index)
	}
	if s.options.Schema {
		var pairs []schemadiff.Pair
		for _, j := range jobs {
			pairs = append(pairs, j.schemaPair())
			if j.target != nil && !s.sink.Wants(wire.Update) {
				s.noteDifferentMappings(j.source.index, j.target.index)
			}
		}
		return s.schemaComparer().Compare(ctx, pairs)
	}
	var plan schemadiff.Plan
	for _, j := range jobs {
		if !s.isDump() {
			s.noteDifferentDefinitions(j)
		}
		// Only its index record keeps such an index apart from the data stream.
		looksLikeBacking := j.source.index.OnlyLooksLikeBacking(j.targetName)
		if j.target == nil && (!s.isDump() || s.options.Definition || looksLikeBacking) {
			plan.BeforeData = append(plan.BeforeData, j.indexRecord())
		}
	}
	return plan, nil
}

func (s *scan) printAll(records []wire.Difference) error {
	for _, record := range records {
		if err := s.sink.Found(record); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) schemaComparer() schemadiff.Comparer {
	return schemadiff.Comparer{
		Source: s.clusters.Source, Target: s.clusters.Target, WholeCluster: s.options.Indices.WholeCluster(),
		Caveats: s.caveats, Warn: s.sink.Warn,
	}
}

func (j *job) schemaPair() schemadiff.Pair {
	pair := schemadiff.Pair{Source: j.source.index, TargetName: j.targetName}
	if j.target != nil {
		pair.Target = j.target.index
		pair.AwaitsCopy = j.target.looksEmpty() && !j.source.looksEmpty()
	}
	return pair
}

// watchFields returns nil without --schema.
func (j *job) watchFields() *schemadiff.FieldWatch {
	if !j.scan.options.Schema {
		return nil
	}
	return j.scan.schemaComparer().WatchFields(j.schemaPair(), j.scan.sink.Found)
}

// noteDifferentDefinitions tells of what a comparison of documents doesn't put right.
func (s *scan) noteDifferentDefinitions(j *job) {
	source := j.source.index
	var inTarget map[string]indices.Alias
	if j.target != nil {
		target := j.target.index
		inTarget = target.Aliases
		s.noteDifferentMappings(source, target)
		if !mapping.SameSettings(source, target) {
			s.caveats.Omit(caveats.DifferentSettings, target.Name)
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(source.Aliases)) {
		if _, found := inTarget[alias]; !found && alias != j.targetName {
			s.caveats.Omit(caveats.MissingAliases, alias)
			s.caveats.WarnOnce("the alias %s of %s stays behind; --schema copies aliases", alias, source.Name)
		}
	}
}

func (s *scan) noteDifferentMappings(source, target *indices.Index) {
	if !mapping.SameMappingsBetween(source, target, s.clusters.Source.Dialect, s.clusters.Target.Dialect) {
		s.caveats.Omit(caveats.DifferentMappings, target.Name)
		s.caveats.WarnOnce("the mapping of %s differs in the target, so equal documents may not answer a search alike; --schema says how, and adds missing fields", target.Name)
	}
}

// noteMixedTypes tells of a data stream whose documents can't all keep their fields' types in a copy.
func (s *scan) noteMixedTypes(source *indices.Index) {
	mixed := mapping.MixedTypes(source)
	if len(mixed) == 0 {
		return
	}
	s.caveats.Omit(caveats.MixedTypes, source.Name)
	s.caveats.WarnOnce("the backing indices of %s differ in the type of %s; a copy puts all documents into one index, where searches and sums may come out otherwise; "+
		"have the target's template give a type that suits them all", source.Name, strings.Join(mixed, ", "))
}
