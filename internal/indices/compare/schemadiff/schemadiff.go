// Package schemadiff finds the definitions in which two clusters differ, and puts their records into an order that works.
package schemadiff

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// A Pair is an index or a data stream of the source, and its counterpart.
type Pair struct {
	// Target is nil in a dump, and if there is no such index.
	Source, Target *indices.Index
	// TargetName is the name that the records carry. It may be an alias of Target.
	TargetName string
	// AwaitsCopy says that Target exists, and has none of the source's documents yet.
	AwaitsCopy bool
}

// concreteTarget is the name of the index itself, now or once it is made.
func (p Pair) concreteTarget() string {
	if p.Target != nil {
		return p.Target.Name
	}
	return p.TargetName
}

// A Comparer compares the definitions of some indices, and the objects that belong with them.
type Comparer struct {
	// Target is nil for a dump.
	Source, Target *indices.Cluster
	// WholeCluster also takes the objects that no index uses, and lets deletes be printed.
	WholeCluster bool
	Caveats      *caveats.Reporter
	Warn         func(string)
}

// A Plan has the records to print, in order. They include the index records.
type Plan struct {
	BeforeData []wire.Difference
	// AfterData would act on the copy, or show it to users while it is incomplete.
	AfterData []wire.Difference
}

// A comparison is one run of Compare.
type comparison struct {
	options        Comparer
	source, target *catalog // target is nil in a dump
	pairs          []Pair
	warned         map[string]bool
	// usedByAliases are the stored scripts in the filters of the chosen indices' aliases.
	usedByAliases []ref
}

// Compare reads both clusters' objects anew each time. An error means that nothing is known.
func (options Comparer) Compare(ctx context.Context, pairs []Pair) (Plan, error) {
	c := &comparison{options: options, source: newCatalog(options.Source), pairs: pairs, warned: map[string]bool{}}
	if options.Target != nil {
		c.target = newCatalog(options.Target)
	}
	parts, err := c.compareIndices(ctx)
	if err != nil {
		return Plan{}, err
	}
	aliases, aliasDeletes, err := c.compareAliases(ctx)
	if err != nil {
		return Plan{}, err
	}
	objects, err := c.compareObjects(ctx)
	if err != nil {
		return Plan{}, err
	}
	deletes, err := c.findExtraObjects(ctx)
	if err != nil {
		return Plan{}, err
	}
	// A policy that the target can't have goes first, so that its failure is known before anything is deleted.
	var policies, foreignPolicies []wire.Difference
	for _, t := range []schema.Type{schema.ILMPolicy, schema.ISMPolicy} {
		if c.targetLacks(t) {
			foreignPolicies = append(foreignPolicies, objects[t]...)
		} else {
			policies = append(policies, objects[t]...)
		}
	}
	return Plan{
		BeforeData: slices.Concat(
			foreignPolicies, objects[schema.Script], objects[schema.Pipeline],
			// A template would add its fields and aliases to an index that the source made without it.
			parts.newIndices,
			objects[schema.ComponentTemplate], objects[schema.IndexTemplate], objects[schema.LegacyTemplate],
			parts.newStreams, parts.beforeData),
		// A policy rolls over by an alias, and a read-only index takes no change of its aliases.
		AfterData: slices.Concat(policies, aliases, aliasDeletes, parts.afterData, deletes),
	}, nil
}

// newRecord leaves out a definition that is nil.
func newRecord(op wire.Op, t schema.Type, name string, definition *jsontree.Node, details schema.Details) wire.Object {
	record := wire.Object{Op: op, Type: string(t), Name: name}
	if definition != nil {
		record.Definition = definition.JSON()
	}
	if text, _ := json.Marshal(details); len(text) > len("{}") { // its strings have come from JSON
		record.Settings = text
	}
	return record
}

func afterData(record wire.Object) wire.Object {
	record.AfterData = true
	return record
}

// noteLosses warns once of each loss, since a thousand daily indices may share it.
func (c *comparison) noteLosses(t schema.Type, name string, losses []string) {
	for _, loss := range losses {
		c.options.Caveats.Omit(caveats.UnportableParts, label(t, name))
		if !c.warned[loss] {
			c.warned[loss] = true
			c.options.Warn(fmt.Sprintf("%s: %s", label(t, name), loss))
		}
	}
}

func label(t schema.Type, name string) string { return string(t) + " " + name }
