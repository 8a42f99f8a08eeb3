package schemadiff

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// findExtraObjects returns the deletes of standalone objects, each before that of what it uses.
func (c *comparison) findExtraObjects(ctx context.Context) ([]wire.Difference, error) {
	if c.target == nil || !c.options.WholeCluster {
		return nil, nil
	}
	var extra, staying []ref
	for _, t := range slices.Backward(standaloneTypes) {
		inTarget, err := c.target.list(ctx, t)
		if err != nil {
			return nil, err
		}
		inSource := c.source.lists[t]
		for _, name := range slices.Sorted(maps.Keys(inTarget)) {
			switch {
			case schema.Managed(t, name, inTarget[name]):
				staying = append(staying, ref{t, name})
			case inSource == nil: // that the source can't have such a thing is no sign that it is unwanted
				staying = append(staying, ref{t, name})
				c.options.Caveats.Omit(caveats.TargetOnlyObjects, label(t, name))
			case inSource[name] == nil:
				extra = append(extra, ref{t, name})
			}
		}
	}
	if len(extra) == 0 {
		return nil, nil
	}
	usedByOthers, err := c.usedByOtherIndices(ctx)
	if err != nil {
		return nil, err
	}
	needed, err := c.target.withAllTheyUse(ctx, append(staying, usedByOthers...))
	var deletes []wire.Difference
	for _, object := range extra {
		if needed[object] {
			c.options.Caveats.Omit(caveats.TargetOnlyObjects, label(object.objectType, object.name))
			continue
		}
		deletes = append(deletes, afterData(newRecord(wire.Delete, object.objectType, object.name, nil, schema.Details{})))
	}
	return deletes, err
}

// usedByOtherIndices returns what the target's indices outside the comparison use. They stay, and so must that.
func (c *comparison) usedByOtherIndices(ctx context.Context) ([]ref, error) {
	compared := map[string]bool{}
	for _, pair := range c.pairs {
		if pair.Target == nil {
			continue
		}
		for _, index := range pair.Target.Concrete() {
			compared[index.Name] = true
		}
	}
	// The uuid is asked for so that no index is left out of the answer.
	all, err := schema.Get(ctx, c.target.cluster, "/_all/_settings/index.uuid,index.*_pipeline,index."+mapping.ILMPolicy+"?expand_wildcards=all")
	if err != nil {
		return nil, err
	}
	var used []ref
	for name, item := range all.SortedMembers() {
		if compared[name] {
			continue
		}
		index := &indices.Index{Name: name, Definition: wire.Definition{Settings: item.Get("settings").JSON()}}
		acting, err := c.target.actingSettings(ctx, index)
		if err != nil {
			return nil, err
		}
		templates, err := c.target.templatesFor(ctx, cmp.Or(indices.StreamOf(name), name))
		if err != nil {
			return nil, err
		}
		used = append(append(used, templates...), usedBySettings(acting)...)
	}
	return used, nil
}
