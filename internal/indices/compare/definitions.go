package compare

import (
	"context"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/wire"
)

// withDefinitions prints what the documents need, and then has them compared.
func (s *scan) withDefinitions(ctx context.Context, jobs []*job, compareDocuments func(context.Context, []*job) error) error {
	for _, j := range jobs {
		if j.target != nil {
			s.noteDifferentDefinitions(j.source.index, j.target.index)
		}
	}
	if err := s.printDefinitions(jobs); err != nil {
		return err
	}
	return compareDocuments(ctx, jobs)
}

// printDefinitions prints an index record for each index that the target lacks, or that a dump is to define.
func (s *scan) printDefinitions(jobs []*job) error {
	if s.isDump() && !s.options.Definition {
		return nil
	}
	for _, j := range jobs {
		if j.target != nil {
			continue
		}
		record := wire.Index{Index: j.targetName, Server: s.clusters.Source.Dialect.String(), Definition: j.source.index.Definition, DataStream: j.source.index.IsStream()}
		if err := s.sink.Found(record); err != nil {
			return err
		}
	}
	return nil
}

// noteDifferentDefinitions is for the summary: a comparison of documents doesn't put these right.
func (s *scan) noteDifferentDefinitions(source, target *indices.Index) {
	if !mapping.SameMappings(source, target) {
		s.caveats.Omit(caveats.DifferentMappings, target.Name)
	}
	if !mapping.SameSettings(source, target) {
		s.caveats.Omit(caveats.DifferentSettings, target.Name)
	}
	for alias := range source.Aliases {
		_, inTarget := target.Aliases[alias]
		if !inTarget && alias != target.Name {
			s.caveats.Omit(caveats.MissingAliases, alias)
		}
	}
}
