package schemadiff

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// indexRecords are the records about the indices themselves, by their place in a Plan.
type indexRecords struct {
	newIndices, newStreams, beforeData, afterData []wire.Difference
}

func (c *comparison) compareIndices(ctx context.Context) (indexRecords, error) {
	var records indexRecords
	for _, pair := range c.pairs {
		// These go first, since a block may forbid the other changes.
		if err := c.compareActingSettings(ctx, pair, &records); err != nil {
			return records, err
		}
		if pair.Target == nil {
			c.defineIndex(pair, &records)
			continue
		}
		if err := c.compareDefinitions(pair, &records); err != nil {
			return records, fmt.Errorf("%s: %w", pair.Source.Name, err)
		}
	}
	return records, nil
}

func (c *comparison) defineIndex(pair Pair, records *indexRecords) {
	source, server := pair.Source, c.source.cluster.Dialect
	definition := wire.Definition{Settings: mapping.WithoutActingSettings(source), Mappings: source.Mappings}
	record := wire.Index{Index: pair.TargetName, Server: server.String(), Definition: definition, DataStream: source.IsStream()}
	record.Plain = source.OnlyLooksLikeBacking(pair.TargetName)
	if source.IsStream() {
		records.newStreams = append(records.newStreams, record)
	} else {
		records.newIndices = append(records.newIndices, record)
	}
	// A data stream gets only what its template says, and a dump may be restored into an index that exists.
	if source.IsStream() || c.target == nil {
		records.beforeData = append(records.beforeData, settingsRecord(wire.Create, pair, server), mappingRecord(wire.Create, pair, server))
	}
}

// compareDefinitions puts the settings first, since they limit the number of fields.
func (c *comparison) compareDefinitions(pair Pair, records *indexRecords) error {
	from, to := c.source.cluster.Dialect, c.target.cluster.Dialect
	inSource, inTarget := wholeDefinition(pair.Source), wholeDefinition(pair.Target)
	if from == to && bytes.Equal(inSource.Mappings, inTarget.Mappings) {
		inSource.Mappings, inTarget.Mappings = nil, nil // which spares reading a large mapping for each daily index
	}
	source, err := mapping.Between(inSource, from, to)
	if err != nil {
		return err
	}
	target, err := mapping.Between(inTarget, to, to)
	if err != nil {
		return err
	}
	isStream := pair.Source.IsStream() || pair.Target.IsStream()

	settings := mapping.CompareSettings(source, target, isStream)
	if settings.OthersDiffer {
		c.options.Caveats.Omit(caveats.OtherSettings, pair.TargetName)
	}
	if len(settings.Changes) > 0 {
		record := settingsRecord(wire.Update, pair, from)
		record.Why = settings.Changes
		records.beforeData = append(records.beforeData, record)
	}

	fields := mapping.CompareMappings(source, target)
	c.noteLosses(schema.Mapping, pair.TargetName, fields.Losses)
	why := slices.Concat(fields.Conflicts, fields.Changes)
	if !pair.Target.IsStream() {
		why = append(why, fields.DescribeOnlyInTarget()...)
	} else if len(fields.OnlyInTarget) > 0 {
		// A stream's fields come and go with its backing indices, and with changes of its template.
		c.options.Caveats.Omit(caveats.TargetOnlyFields, pair.TargetName)
	}
	if len(why) > 0 {
		record := mappingRecord(wire.Update, pair, from)
		record.Why = why
		records.beforeData = append(records.beforeData, record)
	}
	return nil
}

func wholeDefinition(index *indices.Index) wire.Definition {
	return wire.Definition{Settings: index.Settings, Mappings: mapping.AllFields(index)}
}

func settingsRecord(op wire.Op, pair Pair, server indices.Dialect) wire.Object {
	record := newRecord(op, schema.Settings, pair.TargetName, nil, schema.Details{Server: server.String()})
	record.Definition = mapping.WithoutActingSettings(pair.Source)
	return record
}

func mappingRecord(op wire.Op, pair Pair, server indices.Dialect) wire.Object {
	record := newRecord(op, schema.Mapping, pair.TargetName, nil, schema.Details{Server: server.String()})
	record.Definition = mapping.AllFields(pair.Source)
	return record
}
