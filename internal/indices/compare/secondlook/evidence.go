package secondlook

import (
	"maps"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
)

// evidence is what the clusters have said about one id.
type evidence struct {
	id, docType string
	sides       [2]sideEvidence
	// named are the routings that make it a suspect without a search having shown them.
	named []string
	// typeClash, if not nil, is a document for which one of another type was found with the same id and routing.
	typeClash *indices.Hit
}

type sideEvidence struct {
	// seen are the routings of the copies that made the id a suspect.
	seen []string
	// copies are the documents that _mget has found, by their own routing.
	copies map[string]*indices.Hit
	// twins are the further documents with a routing of copies, each in another backing index of a data stream.
	twins []*indices.Hit
	// onShardOf has, for each routing that was asked for, the document on the shard
	// that it picks. That is nil if there is none, and may have another routing.
	onShardOf map[string]*indices.Hit
	// foundBySearch are the routings of copies that a search found after _mget had not.
	foundBySearch []string
}

func (s *sideEvidence) lacks(routing string) bool { return s.copies[routing] == nil }

func newEvidence(suspect join.Suspect) *evidence {
	e := &evidence{id: suspect.ID, docType: suspect.Type, named: suspect.Named}
	for side, routings := range suspect.Routings {
		e.sides[side] = sideEvidence{seen: routings, copies: map[string]*indices.Hit{}, onShardOf: map[string]*indices.Hit{}}
	}
	return e
}

// add notes the document that a side has given when it was asked for a routing.
func (e *evidence) add(side indices.Side, askedRouting string, hit *indices.Hit) {
	known := &e.sides[side]
	earlier := known.copies[hit.Routing]
	if earlier != nil && earlier.Type != hit.Type {
		e.typeClash = earlier
	}
	if earlier != nil && earlier.Index != hit.Index {
		known.addTwin(hit)
		hit = earlier
	}
	known.copies[hit.Routing] = hit
	// In a data stream each backing index answers, and the document with that very routing counts.
	if other := known.onShardOf[askedRouting]; other == nil || other.Routing != askedRouting {
		known.onShardOf[askedRouting] = hit
	}
}

// isSuspect reports whether a copy with this routing had no equal in the scrolls, or was named.
func (e *evidence) isSuspect(routing string) bool {
	return slices.Contains(e.named, routing) || slices.Contains(e.sides[indices.Source].seen, routing) || slices.Contains(e.sides[indices.Target].seen, routing)
}

// unasked returns the routings that a side is yet to be asked for: those that
// either scroll has shown, and those of the other side's copies.
func (e *evidence) unasked(side indices.Side) []string {
	routings := slices.Concat(e.named, e.sides[indices.Source].seen, e.sides[indices.Target].seen)
	routings = slices.AppendSeq(routings, maps.Keys(e.sides[side.Other()].copies))
	slices.Sort(routings)
	routings = slices.Compact(routings)
	return slices.DeleteFunc(routings, func(routing string) bool {
		_, asked := e.sides[side].onShardOf[routing]
		return asked
	})
}
