package schemadiff

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// standaloneTypes stand so that an object uses only those of its own type and of earlier ones.
var standaloneTypes = []schema.Type{
	schema.Script, schema.Pipeline, schema.ILMPolicy, schema.ISMPolicy, schema.ComponentTemplate, schema.IndexTemplate, schema.LegacyTemplate,
}

// compareObjects returns, by type, the records for the standalone objects that are missing or changed.
func (c *comparison) compareObjects(ctx context.Context) (map[schema.Type][]wire.Difference, error) {
	used, err := c.usedByIndices(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := c.choose(ctx, used)
	if err != nil {
		return nil, err
	}
	records := map[schema.Type][]wire.Difference{}
	for _, t := range standaloneTypes {
		for _, name := range slices.Sorted(maps.Keys(c.source.lists[t])) {
			if !chosen[ref{t, name}] {
				continue
			}
			record, differs, err := c.compareObject(ctx, t, name)
			if err != nil {
				return nil, err
			}
			// A new or changed policy may start on the target's indices by itself.
			record.AfterData = (t == schema.ILMPolicy || t == schema.ISMPolicy) && !c.targetLacks(t)
			if differs {
				records[t] = append(records[t], record)
			}
		}
	}
	return records, nil
}

// targetLacks takes a type that has been listed in the target.
func (c *comparison) targetLacks(t schema.Type) bool {
	return c.target != nil && c.target.lists[t] == nil
}

// usedByIndices returns the objects that the chosen indices name, or that their names match.
func (c *comparison) usedByIndices(ctx context.Context) ([]ref, error) {
	used := slices.Clone(c.usedByAliases)
	for _, pair := range c.pairs {
		acting, err := c.source.actingSettings(ctx, pair.Source)
		if err != nil {
			return nil, err
		}
		used = append(used, usedBySettings(acting)...)
		templates, err := c.source.templatesFor(ctx, pair.Source.Name)
		if err != nil {
			return nil, err
		}
		for _, template := range templates {
			patterns := schema.Patterns(c.source.lists[template.objectType][template.name])
			if schema.MatchesAny(patterns, pair.TargetName) {
				used = append(used, template)
				continue
			}
			// With other patterns it would be another template, and its aliases would join the new indices to the old.
			c.leaveRenamed(template.objectType, template.name, fmt.Sprintf("it is for %s, which doesn't match %s", strings.Join(patterns, ", "), pair.TargetName))
		}
	}
	return used, nil
}

func (c *comparison) leaveRenamed(t schema.Type, name, why string) {
	what := label(t, name)
	c.options.Caveats.Omit(caveats.RenamedObjects, what)
	if !c.warned[what] {
		c.warned[what] = true
		c.options.Warn(what + " is left out: " + why)
	}
}

// choose adds, for a whole cluster, all that its users have made. What a server manages comes only where it is needed.
func (c *comparison) choose(ctx context.Context, used []ref) (map[ref]bool, error) {
	for _, t := range standaloneTypes {
		if !c.options.WholeCluster {
			break
		}
		objects, err := c.source.list(ctx, t)
		if err != nil {
			return nil, err
		}
		for name, definition := range objects {
			if !schema.Managed(t, name, definition) {
				used = append(used, ref{t, name})
			}
		}
	}
	chosen, err := c.source.withAllTheyUse(ctx, used)
	for object := range chosen {
		if object.objectType == schema.Pipeline && strings.Contains(object.name, "{{") && !c.options.WholeCluster {
			c.options.Caveats.Omit(caveats.ComputedPipelines, object.name)
		}
	}
	return chosen, err
}

func (c *comparison) compareObject(ctx context.Context, t schema.Type, name string) (record wire.Object, differs bool, err error) {
	definition, from := c.source.lists[t][name], c.source.cluster.Dialect
	managed := schema.Managed(t, name, definition)
	record = newRecord(wire.Create, t, name, definition, schema.Details{Server: from.String(), IfMissing: managed})
	if c.target == nil {
		return record, true, nil
	}
	inTarget, err := c.target.list(ctx, t)
	if err != nil || inTarget[name] == nil {
		return record, true, err
	}
	to := c.target.cluster.Dialect
	want, losses, err := schema.Translate(t, definition, from, to)
	if err != nil {
		return record, false, fmt.Errorf("%s: %w", label(t, name), err)
	}
	have, _, err := schema.Translate(t, inTarget[name], to, to)
	if err != nil {
		return record, false, fmt.Errorf("%s: %w", label(t, name), err)
	}
	record.Op, record.Why = wire.Update, jsontree.Differences("", have, want)
	if len(record.Why) > 0 && (managed || schema.Managed(t, name, inTarget[name])) {
		c.options.Caveats.Omit(caveats.ManagedObjects, label(t, name))
		return record, false, nil
	}
	c.noteLosses(t, name, losses)
	return record, len(record.Why) > 0, nil
}
