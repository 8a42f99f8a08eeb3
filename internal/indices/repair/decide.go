package repair

import (
	"fmt"
	"slices"
	"strconv"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/lenient"
	"syncpipe/internal/indices/repair/bulk"
	"syncpipe/internal/wire"
)

// A step is what to do for a change.
type step struct {
	// action is "" if there is nothing to do, for the reason in note.
	action bulk.Action
	note   string
	// existing is the document to replace or delete, if there is one.
	existing *indices.Hit
}

// The summary counts skipped records under these.
const (
	noteGone     = "already gone"
	noteSame     = "the same already"
	noteOldStays = "written beside a copy under the old routing (needs --delete)"
)

// A routingConflict is a document with the change's id on its shard, but with
// another routing. A later record may yet remove it.
type routingConflict struct{ existing, wanted string }

func (e routingConflict) Error() string {
	return fmt.Sprintf(`the target has this id with %s, on the shard where it would go with %s; to replace that document, add "old_routing":%s, as a compare does`,
		spellRouting(e.existing), spellRouting(e.wanted), indices.Quote(nil, e.existing))
}

func spellRouting(routing string) string {
	if routing == "" {
		return "no routing"
	}
	return "the routing " + strconv.Quote(routing)
}

// mustNotOverwrite reports whether a different document with the id may be another
// of the source's. An update is from a comparison, which has seen that it isn't.
func (c *change) mustNotOverwrite() bool {
	return (c.lostItsType && c.doc.Op == wire.Create) || c.backing != ""
}

// decide takes the documents that have the change's id on the shard that its routing
// picks: one at most, except in a data stream. It never replaces or deletes one that
// the change doesn't name, by its routing or its old routing.
func decide(c *change, onShard []*indices.Hit) (step, error) {
	doc := &c.doc
	named := withRouting(onShard, doc.Routing)
	if len(named) == 0 && doc.OldRouting != nil {
		named = withRouting(onShard, *doc.OldRouting)
	}
	switch {
	case len(named) == 0 && doc.Op == wire.Delete:
		return step{note: noteGone}, nil
	case len(onShard) == 0:
		return step{action: bulk.Create}, nil
	case len(named) == 0:
		return step{}, routingConflict{existing: onShard[0].Routing, wanted: doc.Routing}
	case c.mustNotOverwrite() && !c.updatesInPlace(named):
		return skipIfSame(c, named)
	case len(named) > 1:
		return step{}, fmt.Errorf("both %s and %s have this id; name one of them in TARGET", named[0].Index, named[1].Index)
	case doc.Op == wire.Delete:
		return step{action: bulk.Delete, existing: named[0]}, nil
	case c.skipsIfSame && named[0].Routing == doc.Routing && sameContent(doc.Source, named[0].Source):
		return step{note: noteSame}, nil
	}
	return step{action: bulk.Index, existing: named[0]}, nil
}

// skipIfSame takes an equal document for the work of an earlier run, and refuses to overwrite any other.
func skipIfSame(c *change, existing []*indices.Hit) (step, error) {
	doc := &c.doc
	for _, hit := range withRouting(existing, doc.Routing) {
		if sameContent(doc.Source, hit.Source) {
			return step{note: noteSame}, nil
		}
	}
	if doc.Multitype {
		return step{}, fmt.Errorf("the target has a different document with this id, perhaps of another type than %s; give each type an index of its own, or repair with a compare", doc.Type)
	}
	return step{}, fmt.Errorf("the target has a different document with this id, perhaps from another backing index than %s; a data stream takes an id once, so repair with a compare", c.backing)
}

// sameContent disregards comments, white space and the order of keys.
func sameContent(a, b []byte) bool {
	compactA, errA := lenient.Compact(a)
	compactB, errB := lenient.Compact(b)
	if errA != nil || errB != nil {
		return false
	}
	return canonjson.NewEncoder(canonjson.Options{KeepSpelling: true}).Equal(compactA, compactB)
}

func withRouting(hits []*indices.Hit, routing string) []*indices.Hit {
	return slices.DeleteFunc(slices.Clone(hits), func(hit *indices.Hit) bool { return hit.Routing != routing })
}
