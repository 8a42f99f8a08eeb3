package secondlook

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// A data stream checks a new document's id only in its write index, so a write that
// is repeated after a rollover leaves twins: documents with one id and routing.

func (s *sideEvidence) addTwin(hit *indices.Hit) {
	s.twins = slices.DeleteFunc(s.twins, func(twin *indices.Hit) bool { return twin.Ref == hit.Ref }) // it was asked for before
	s.twins = append(s.twins, hit)
}

func (s *sideEvidence) hasTwins(routing string) bool { return len(s.withRouting(routing)) > 1 }

// withRouting returns every document that the side has under a routing.
func (s *sideEvidence) withRouting(routing string) []*indices.Hit {
	if s.lacks(routing) {
		return nil
	}
	all := []*indices.Hit{s.copies[routing]}
	for _, twin := range s.twins {
		if twin.Routing == routing {
			all = append(all, twin)
		}
	}
	return all
}

// checkTwins fails unless each twin has an equal of its own on the other side.
// A record names a document by its id, and so can't add, change or remove just one of them.
func (e *evidence) checkTwins(equal func(source, target *indices.Hit) bool) error {
	source, target := &e.sides[indices.Source], &e.sides[indices.Target]
	for _, twin := range slices.Concat(source.twins, target.twins) {
		inSource, inTarget := source.withRouting(twin.Routing), target.withRouting(twin.Routing)
		if !allPairUp(inSource, inTarget, equal) {
			return fmt.Errorf("the id %q is held more than once, and the sides differ: the source has it %s, and the target %s; delete the spare documents from their backing indices",
				e.id, spellPlaces(inSource), spellPlaces(inTarget))
		}
	}
	return nil
}

func allPairUp(inSource, inTarget []*indices.Hit, equal func(source, target *indices.Hit) bool) bool {
	unpaired := slices.Clone(inTarget)
	for _, from := range inSource {
		i := slices.IndexFunc(unpaired, func(to *indices.Hit) bool { return equal(from, to) })
		if i < 0 {
			return false
		}
		unpaired = slices.Delete(unpaired, i, i+1)
	}
	return len(unpaired) == 0
}

func spellPlaces(hits []*indices.Hit) string {
	if len(hits) == 0 {
		return "nowhere"
	}
	var names []string
	for _, hit := range hits {
		names = append(names, hit.Index)
	}
	return "in " + strings.Join(names, " and ")
}
