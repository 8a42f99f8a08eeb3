package compare

import (
	"fmt"
	"maps"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// An inquiry is what the clusters say now about a suspect.
type inquiry struct {
	suspect
	// copies are the documents with that id, by side and by their own routing.
	copies [2]map[string]*indices.Hit
	// answers says for each routing that was asked for which document lives on
	// its shard: nil for none, or perhaps one with another routing.
	answers [2]map[string]*indices.Hit
	// searched are the routings of copies that a search found when an answer had not.
	searched [2][]string
	// rival is another type's document with the same id and routing.
	rival *indices.Hit
}

func newInquiry(s suspect) *inquiry {
	q := &inquiry{suspect: s}
	for place := range q.copies {
		q.copies[place], q.answers[place] = map[string]*indices.Hit{}, map[string]*indices.Hit{}
	}
	return q
}

func (q *inquiry) suspected() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.routings[:]...))))
}

// unasked returns the routings that are known, and that a side has not been asked for.
func (q *inquiry) unasked(place int) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(q.suspected(), maps.Keys(q.copies[1-place]))))),
		func(routing string) bool { _, asked := q.answers[place][routing]; return asked })
}

func (q *inquiry) learn(place int, routing string, hit *indices.Hit) {
	if known := q.copies[place][hit.Routing]; known != nil && known.Type != hit.Type {
		q.rival = known
	}
	q.copies[place][hit.Routing], q.answers[place][routing] = hit, hit
}

// A verdict is one record: the source's document, the target's, or both.
type verdict struct {
	op       wire.Op // "" for the same
	from, to *indices.Hit
}

// decide pairs the copies of an id. A changed routing is one update, since a
// create and a delete would lose the document when they share a shard.
func (q *inquiry) decide(equal func(a, b *indices.Hit) bool) ([]verdict, error) {
	if q.rival != nil {
		return nil, fmt.Errorf("types %s and %s both have the id %q, which the target can hold only once; give each type an index of its own",
			q.rival.Type, q.copies[source][q.rival.Routing].Type, q.id)
	}
	for place, routings := range q.searched {
		if slices.ContainsFunc(routings, func(routing string) bool { return q.copies[place][routing] == nil }) {
			return nil, fmt.Errorf("a search of the %s finds the document %q, but its id and routing lead to another shard, as when one was sent with half a surrogate pair; reindex it there",
				roles[place], q.id)
		}
	}
	suspected := q.suspected()
	stray := maps.Clone(q.copies[target])
	maps.DeleteFunc(stray, func(routing string, _ *indices.Hit) bool { return q.copies[source][routing] != nil })
	var verdicts []verdict
	var homeless []*indices.Hit
	for _, routing := range slices.Sorted(maps.Keys(q.copies[source])) {
		from, to := q.copies[source][routing], q.answers[target][routing]
		switch {
		case to == nil:
			homeless = append(homeless, from)
		case to.Routing != routing && stray[to.Routing] == nil:
			return nil, fmt.Errorf("the id %q is in the source under the routings %q and %q, which share a shard in the target, so it can hold only one",
				q.id, routing, to.Routing)
		case to.Routing != routing:
			delete(stray, to.Routing)
			verdicts = append(verdicts, verdict{wire.Update, from, to})
		case !slices.Contains(suspected, routing):
		case equal(from, to):
			verdicts = append(verdicts, verdict{"", from, to})
		default:
			verdicts = append(verdicts, verdict{wire.Update, from, to})
		}
	}
	old := slices.Sorted(maps.Keys(stray))
	for _, from := range homeless {
		if len(old) > 0 {
			verdicts, old = append(verdicts, verdict{wire.Update, from, stray[old[0]]}), old[1:]
		} else if slices.Contains(suspected, from.Routing) {
			verdicts = append(verdicts, verdict{wire.Create, from, nil})
		}
	}
	for _, routing := range old {
		if slices.Contains(suspected, routing) {
			verdicts = append(verdicts, verdict{wire.Delete, nil, stray[routing]})
		}
	}
	return verdicts, nil
}
