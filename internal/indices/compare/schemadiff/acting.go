package schemadiff

import (
	"context"
	"fmt"

	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// unskippable are the acting settings that a copy can't get round, as it does a default pipeline.
var unskippable = []string{mapping.FinalPipeline, mapping.ILMPolicy, mapping.ISMPolicy}

// compareActingSettings switches off before the data, and on after it.
func (c *comparison) compareActingSettings(ctx context.Context, pair Pair, records *indexRecords) error {
	want, err := c.wantedActingSettings(ctx, pair)
	if err != nil {
		return err
	}
	if pair.Target == nil {
		return c.planActingSettings(ctx, pair, want, records)
	}
	have, err := c.target.actingSettings(ctx, pair.Target)
	if err != nil {
		return err
	}
	have = have.Clone()
	if pair.AwaitsCopy {
		held := jsontree.NewObject()
		for _, name := range unskippable {
			if have.Has(name) && want.Has(name) {
				held.Set(name, nil)
			}
		}
		records.beforeData = append(records.beforeData, changeActingSettings(pair, have, held, schema.Details{IfEmpty: true})...)
		for name := range held.Members {
			have.Remove(name)
		}
	}
	off, on := jsontree.NewObject(), jsontree.NewObject()
	for _, name := range jsontree.KeysOfEither(want, have) {
		switch {
		case !want.Has(name) && !c.sourceCanHave(name):
			continue
		case !want.Has(name):
			off.Set(name, nil)
		case want.Get(name).Text() != have.Get(name).Text():
			on.Set(name, want.Get(name))
		}
	}
	records.beforeData = append(records.beforeData, changeActingSettings(pair, have, off, schema.Details{})...)
	if !on.IsEmpty() {
		records.afterData = append(records.afterData, afterData(actingUpdate(pair, have, on, schema.Details{})))
	}
	return nil
}

// sourceCanHave is false for a life cycle that someone has set up in the target, in place of the other vendor's.
func (c *comparison) sourceCanHave(setting string) bool {
	return !mapping.IsOtherVendors(setting, c.source.cluster.Dialect)
}

// wantedActingSettings returns the source's, without those that the target's vendor lacks.
func (c *comparison) wantedActingSettings(ctx context.Context, pair Pair) (*jsontree.Node, error) {
	want, err := c.source.actingSettings(ctx, pair.Source)
	if err != nil || c.target == nil {
		return want, err
	}
	want = want.Clone()
	for name := range want.SortedMembers() {
		if mapping.IsOtherVendors(name, c.target.cluster.Dialect) {
			want.Remove(name)
			c.noteLosses(schema.Settings, pair.TargetName, []string{fmt.Sprintf("index.%s is left out, since the target's vendor has another kind of life cycle", name)})
		}
	}
	return want, nil
}

// planActingSettings is for an index that is yet to be made. Its index record has none, but a template may give it some.
func (c *comparison) planActingSettings(ctx context.Context, pair Pair, want *jsontree.Node, records *indexRecords) error {
	mayGetSome, err := c.source.mayActOnNewIndex(ctx, pair.TargetName)
	if err == nil && !mayGetSome && c.target != nil {
		mayGetSome, err = c.target.mayActOnNewIndex(ctx, pair.TargetName)
	}
	if mayGetSome || (c.target == nil && !want.IsEmpty()) {
		off := jsontree.NewObject()
		for _, name := range mapping.ActingSettings {
			if c.sourceCanHave(name) {
				off.Set(name, nil)
			}
		}
		records.beforeData = append(records.beforeData, newRecord(wire.Create, schema.ActingSettings, pair.TargetName, off, schema.Details{IfEmpty: true}))
	}
	if !want.IsEmpty() {
		records.afterData = append(records.afterData, afterData(newRecord(wire.Create, schema.ActingSettings, pair.TargetName, want, schema.Details{})))
	}
	return err
}

// changeActingSettings returns a record, or none if there are no changes.
func changeActingSettings(pair Pair, have, changes *jsontree.Node, details schema.Details) []wire.Difference {
	if changes.IsEmpty() {
		return nil
	}
	return []wire.Difference{actingUpdate(pair, have, changes, details)}
}

func actingUpdate(pair Pair, have, changes *jsontree.Node, details schema.Details) wire.Object {
	record := newRecord(wire.Update, schema.ActingSettings, pair.TargetName, changes, details)
	for name, value := range changes.SortedMembers() {
		record.Why = append(record.Why, jsontree.Change(name, have.Get(name), value))
	}
	return record
}
