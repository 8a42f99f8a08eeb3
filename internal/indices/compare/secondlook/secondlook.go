// Package secondlook decides what is wrong with a suspect document by reading it again.
//
// A scroll shows a snapshot, and the clusters are live, so no record is printed on
// its word alone. An id doesn't name one document either: the routing picks the
// shard, and each shard may hold the id once. So a suspect is looked up on both
// sides, under every routing that either side is known to have it with, and
// in every backing index of a data stream.
package secondlook

import (
	"context"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
)

// A Cluster is what a second look needs of an indices.Cluster.
type Cluster interface {
	Get(ctx context.Context, refs []indices.Ref, source indices.SourceFilter, each func(i int, hit *indices.Hit) error) error
	FindIDs(ctx context.Context, index *indices.Index, ids []string, each func(*indices.Hit) error) error
	Refresh(ctx context.Context, name string) error
}

// A Checker looks at the suspects of one pair of indices.
type Checker struct {
	// Clusters and Indices are by side. The target's index is nil if it is missing or empty.
	Clusters [2]Cluster
	Indices  [2]*indices.Index
	// Equal compares the content of two documents.
	Equal func(source, target *indices.Hit) bool
	// ByType says that documents are told apart by type as well as by id.
	ByType bool
	// HasQuery says that the scrolls have shown only the documents that match a query.
	HasQuery bool
	// NoRefresh forbids a refresh.
	NoRefresh bool
	// NoSource fetches no content, for when changed documents are of no interest.
	NoSource bool
}

// targetFirst is the order of asking. The source comes last, so that its word
// on a document's absence, which leads to a delete, is the freshest.
var targetFirst = [...]indices.Side{indices.Target, indices.Source}

// Check returns the verdicts on the suspects as they are now. One that has gone from both sides gets none.
func (c Checker) Check(ctx context.Context, suspects []join.Suspect) ([]Verdict, error) {
	all := make([]*evidence, len(suspects))
	for i, suspect := range suspects {
		all[i] = newEvidence(suspect)
	}
	if c.HasQuery {
		if err := c.findOutsideQuery(ctx, all); err != nil {
			return nil, err
		}
	}
	if err := c.getUnderEveryRouting(ctx, all); err != nil {
		return nil, err
	}
	for _, side := range targetFirst {
		if err := c.findMisplaced(ctx, side, all); err != nil {
			return nil, err
		}
	}
	// findMisplaced asks again, and may have come upon new routings.
	if err := c.getUnderEveryRouting(ctx, all); err != nil {
		return nil, err
	}
	var verdicts []Verdict
	for i, e := range all {
		for _, verdict := range e.decide(c.Equal) {
			verdict.Suspect = i
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts, nil
}

// findOutsideQuery searches the source for the ids that only the target's scroll
// has shown. The source may have one that doesn't match the query, under a
// routing that we haven't seen, and then the target's copy is not extra.
func (c Checker) findOutsideQuery(ctx context.Context, all []*evidence) error {
	var onlyInTarget []*evidence
	for _, e := range all {
		if len(e.sides[indices.Source].seen) == 0 {
			onlyInTarget = append(onlyInTarget, e)
		}
	}
	return c.search(ctx, indices.Source, onlyInTarget, func(e *evidence, hit *indices.Hit) {
		source := &e.sides[indices.Source]
		source.seen = append(source.seen, hit.Routing)
	})
}

// search looks for the ids on every shard of a side.
func (c Checker) search(ctx context.Context, side indices.Side, all []*evidence, found func(*evidence, *indices.Hit)) error {
	var ids []string
	byID := map[string][]*evidence{} // several, if types share an id
	for _, e := range all {
		ids = append(ids, e.id)
		byID[e.id] = append(byID[e.id], e)
	}
	for _, index := range c.Indices[side].Concrete() {
		err := c.Clusters[side].FindIDs(ctx, index, ids, func(hit *indices.Hit) error {
			for _, e := range byID[hit.ID] {
				found(e, hit)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// getUnderEveryRouting goes on while an answer shows a routing that the other side has not been asked for.
func (c Checker) getUnderEveryRouting(ctx context.Context, all []*evidence) error {
	for {
		lookups := 0
		for _, side := range targetFirst {
			count, err := c.getUnasked(ctx, side, all)
			if err != nil {
				return err
			}
			lookups += count
		}
		if lookups == 0 {
			return nil
		}
	}
}

// getUnasked asks a side for the routings that it has not been asked for, and returns how many look-ups that took.
func (c Checker) getUnasked(ctx context.Context, side indices.Side, all []*evidence) (int, error) {
	index := c.Indices[side]
	if index == nil {
		return 0, nil
	}
	var refs []indices.Ref
	var owners []*evidence // of each ref
	for _, e := range all {
		for _, routing := range e.unasked(side) {
			e.sides[side].onShardOf[routing] = nil // unless the answer has a document
			for _, docType := range c.typesToAsk(index, e) {
				refs = append(refs, indices.Ref{ID: e.id, Routing: routing, Type: docType})
				owners = append(owners, e)
			}
		}
	}
	if len(refs) == 0 {
		return 0, nil
	}
	for _, concrete := range index.Concrete() {
		if err := c.getFrom(ctx, side, concrete, refs, owners); err != nil {
			return 0, err
		}
	}
	return len(refs), nil
}

// getFrom asks one concrete index, and adds each document to the evidence at the position of its ref.
func (c Checker) getFrom(ctx context.Context, side indices.Side, index *indices.Index, refs []indices.Ref, owners []*evidence) error {
	for i := range refs {
		refs[i].Index = index.Name
	}
	source := index.WholeSource
	if c.NoSource {
		source = indices.NoSource
	}
	return c.Clusters[side].Get(ctx, refs, source, func(i int, hit *indices.Hit) error {
		owners[i].add(side, refs[i].Routing, hit.Clone())
		return nil
	})
}

// typesToAsk returns every type of the index, where the scrolls haven't noted the suspect's own.
func (c Checker) typesToAsk(index *indices.Index, e *evidence) []string {
	if c.ByType || len(index.Types) == 0 {
		return []string{e.docType}
	}
	return index.Types
}
