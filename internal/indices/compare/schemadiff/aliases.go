package schemadiff

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// An aliasState is what one alias leads to on both sides.
type aliasState struct {
	name string
	// want and have hold its definition on each of the compared indices, by their names in the target.
	want, have schema.Objects
	// others are the target's indices outside the comparison that it leads to.
	others []string
	// unmatched is one of the others that the source's alias doesn't lead to, or "".
	unmatched string
	// renamed says that an index in want has another name in the source.
	renamed bool
}

// compareAliases gives each alias one record, which a server carries out in one step.
// So no search sees a part of it, and it never has two write indices.
func (c *comparison) compareAliases(ctx context.Context) (changes, deletes []wire.Difference, err error) {
	states, err := c.readAliases(ctx)
	if err != nil {
		return nil, nil, err
	}
	targetNames := map[string]Pair{}
	for _, pair := range c.pairs {
		targetNames[pair.TargetName] = pair
	}
	for _, alias := range states {
		pair, namesATarget := targetNames[alias.name]
		switch {
		case namesATarget && len(alias.want) == 0:
			continue // the comparison itself goes through it
		case namesATarget && pair.concreteTarget() == alias.name:
			c.leaveRenamed(schema.Alias, alias.name, "the copy of "+pair.Source.Name+" has that name")
		case len(alias.want) > 0:
			changes = append(changes, c.compareAlias(alias)...)
		case c.options.WholeCluster:
			details := schema.Details{RemoveFrom: slices.Sorted(maps.Keys(alias.have))}
			deletes = append(deletes, afterData(newRecord(wire.Delete, schema.Alias, alias.name, nil, details)))
		default:
			c.options.Caveats.Omit(caveats.TargetOnlyObjects, label(schema.Alias, alias.name))
		}
	}
	return changes, deletes, nil
}

// readAliases returns, in order, those that a compared index has on either side.
func (c *comparison) readAliases(ctx context.Context) ([]aliasState, error) {
	inSource, err := schema.ListAliases(ctx, c.source.cluster, "*")
	if err != nil {
		return nil, err
	}
	var inTarget schema.Aliases
	if c.target != nil {
		if inTarget, err = schema.ListAliases(ctx, c.target.cluster, "*"); err != nil {
			return nil, err
		}
	}
	targetsOf, compared := map[string][]string{}, map[string]bool{}
	for _, pair := range c.pairs {
		targetsOf[pair.Source.Name] = append(targetsOf[pair.Source.Name], pair.concreteTarget())
		compared[pair.concreteTarget()] = true
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(inSource)), maps.Keys(inTarget))
	slices.Sort(names)
	var states []aliasState
	for _, name := range slices.Compact(names) {
		alias := aliasState{name: name, want: schema.Objects{}, have: schema.Objects{}}
		for index, definition := range inSource[name] {
			for _, target := range targetsOf[index] {
				alias.want[target] = definition
				alias.renamed = alias.renamed || target != index
				c.usedByAliases = append(c.usedByAliases, usedByQueries(definition)...)
			}
		}
		for _, index := range slices.Sorted(maps.Keys(inTarget[name])) {
			if compared[index] {
				alias.have[index] = inTarget[name][index]
				continue
			}
			alias.others = append(alias.others, index)
			if inSource[name][index] == nil {
				alias.unmatched = index
			}
		}
		if len(alias.want)+len(alias.have) > 0 {
			states = append(states, alias)
		}
	}
	return states, nil
}

// compareAlias returns a record, or none.
func (c *comparison) compareAlias(alias aliasState) []wire.Difference {
	want, have := &jsontree.Node{Members: alias.want}, &jsontree.Node{Members: alias.have}
	changed := jsontree.NewObject()
	var details schema.Details
	var why []string
	for _, index := range jsontree.KeysOfEither(want, have) {
		switch {
		case !want.Has(index):
			details.RemoveFrom = append(details.RemoveFrom, index)
			why = append(why, "leads to "+index+" only in the target")
		case !have.Has(index):
			changed.Set(index, want.Get(index))
			why = append(why, "doesn't lead to "+index)
		case !want.Get(index).Equal(have.Get(index)):
			changed.Set(index, want.Get(index))
			why = append(why, jsontree.Differences(index, have.Get(index), want.Get(index))...)
		}
	}
	if len(why) > 0 && alias.renamed && len(alias.others) > 0 {
		// Within one cluster those are the originals, and a search would find each document twice.
		c.leaveRenamed(schema.Alias, alias.name, "in the target it already leads to "+alias.others[0])
		return nil
	}
	if alias.unmatched != "" && !alias.renamed {
		c.options.Warn(fmt.Sprintf("alias %s also leads to %s in the target, and not in the source; that index is not compared, so it stays", alias.name, alias.unmatched))
		c.options.Caveats.Omit(caveats.TargetOnlyObjects, label(schema.Alias, alias.name)+" on "+alias.unmatched)
	}
	if len(why) == 0 {
		return nil
	}
	record := afterData(newRecord(wire.Create, schema.Alias, alias.name, changed, details))
	if len(alias.have)+len(alias.others) > 0 {
		record.Op, record.Why = wire.Update, why
	}
	return []wire.Difference{record}
}
