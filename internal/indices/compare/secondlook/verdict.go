package secondlook

import (
	"fmt"
	"maps"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// A Verdict is the finding on one document.
type Verdict struct {
	// Op is what the target needs, or "" if the two documents are the same.
	Op wire.Op
	// Source is nil for a delete, and Target for a create.
	Source, Target *indices.Hit
	// Err, if not nil, says why no record can put the id right. Op, Source and Target are then empty.
	Err error
	// Suspect is the position of the suspect that it is about.
	Suspect int
}

// decide pairs the source's copies of an id with the target's.
//
// A document whose routing has changed gets one update. A create and a delete
// would lose it, if both routings pick the same shard.
//
// A copy that is not a suspect was only come upon while asking. It needs no record
// of its own: it had its equal, or is outside the query, or is another suspect's.
func (e *evidence) decide(equal func(source, target *indices.Hit) bool) []Verdict {
	if err := e.checkRepairable(); err != nil {
		return []Verdict{{Err: err}}
	}
	if err := e.checkTwins(equal); err != nil {
		return []Verdict{{Err: err}}
	}
	source, target := &e.sides[indices.Source], &e.sides[indices.Target]
	onlyInTarget := slices.Sorted(maps.Keys(target.copies))
	onlyInTarget = slices.DeleteFunc(onlyInTarget, func(routing string) bool { return !source.lacks(routing) })

	// First, each of the source's copies meets what lies on its shard in the target.
	var verdicts []Verdict
	var onlyInSource []*indices.Hit
	for _, routing := range slices.Sorted(maps.Keys(source.copies)) {
		from, to := source.copies[routing], target.onShardOf[routing]
		switch {
		case to == nil:
			onlyInSource = append(onlyInSource, from)
		case to.Routing != routing:
			i := slices.Index(onlyInTarget, to.Routing)
			if i < 0 { // another of the source's copies needs that place
				return []Verdict{{Err: fmt.Errorf("the id %q is in the source under the routings %q and %q, which share a shard in the target, so it can hold only one",
					e.id, routing, to.Routing)}}
			}
			onlyInTarget = slices.Delete(onlyInTarget, i, i+1)
			verdicts = append(verdicts, Verdict{Op: wire.Update, Source: from, Target: to})
		case !e.isSuspect(routing):
			continue
		case source.hasTwins(routing) || equal(from, to): // checkTwins has found those equal
			verdicts = append(verdicts, Verdict{Source: from, Target: to})
		default:
			verdicts = append(verdicts, Verdict{Op: wire.Update, Source: from, Target: to})
		}
	}

	// Then, where both sides have a copy left, the document has moved to another shard.
	for _, from := range onlyInSource {
		switch {
		case len(onlyInTarget) > 0:
			verdicts = append(verdicts, Verdict{Op: wire.Update, Source: from, Target: target.copies[onlyInTarget[0]]})
			onlyInTarget = onlyInTarget[1:]
		case e.isSuspect(from.Routing):
			verdicts = append(verdicts, Verdict{Op: wire.Create, Source: from})
		}
	}
	for _, routing := range onlyInTarget {
		if e.isSuspect(routing) {
			verdicts = append(verdicts, Verdict{Op: wire.Delete, Target: target.copies[routing]})
		}
	}
	return verdicts
}

func (e *evidence) checkRepairable() error {
	if first := e.typeClash; first != nil {
		second := e.sides[indices.Source].copies[first.Routing]
		return fmt.Errorf("types %s and %s both have the id %q, which the target can hold only once; give each type an index of its own",
			first.Type, second.Type, e.id)
	}
	for _, side := range [...]indices.Side{indices.Source, indices.Target} {
		known := &e.sides[side]
		if slices.ContainsFunc(known.foundBySearch, known.lacks) {
			return fmt.Errorf("a search of the %s finds the document %q, but its id and routing lead to another shard, as when one was sent with half a surrogate pair; reindex it there",
				side, e.id)
		}
	}
	return nil
}
