package repair

import (
	"fmt"
	"slices"
	"strconv"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// A verb is the action of an entry of _bulk.
type verb string

const (
	verbCreate verb = "create"
	verbIndex  verb = "index"
	verbDelete verb = "delete"
)

// A step is what to do for a change, given its occupants: the documents with
// its id on the shard that its routing picks.
type step struct {
	// verb is "" if there is nothing to do, for the reason in note.
	verb verb
	note string
	// on is the document to replace or delete.
	on *indices.Hit
}

const (
	noteGone     = "already gone"
	noteSame     = "the same already"
	noteOldStays = "written beside a copy under the old routing (needs --delete)"
)

// An inTheWay is an occupant with another routing. A later record may yet remove it.
type inTheWay struct{ held, wanted string }

func (e inTheWay) Error() string {
	return fmt.Sprintf(`the target has this id with %s, on the shard where it would go with %s; to replace that document, add "old_routing":%s, as a compare does`,
		spellRouting(e.held), spellRouting(e.wanted), indices.Quote(nil, e.held))
}

func spellRouting(routing string) string {
	if routing == "" {
		return "no routing"
	}
	return "the routing " + strconv.Quote(routing)
}

// guarded reports whether a change must leave a different document alone. An
// update is from a compare, which has seen that the id is one document's.
func (c *change) guarded() bool { return c.shared && c.Op == wire.Create }

// decide never replaces or deletes a document that the change doesn't name.
func decide(c *change, occupants []*indices.Hit) (step, error) {
	named := routedBy(occupants, c.Routing)
	if len(named) == 0 && c.OldRouting != nil {
		named = routedBy(occupants, *c.OldRouting)
	}
	guarded := c.guarded()
	switch {
	case len(named) == 0 && c.Op == wire.Delete:
		return step{note: noteGone}, nil
	case len(occupants) == 0:
		return step{verb: verbCreate}, nil
	case len(named) == 0:
		return step{}, inTheWay{occupants[0].Routing, c.Routing}
	case guarded && slices.ContainsFunc(named, func(hit *indices.Hit) bool { return hit.Routing == c.Routing && sameContent(c.Source, hit.Source) }):
		return step{note: noteSame}, nil
	case guarded && c.Multitype:
		return step{}, fmt.Errorf("the target has a different document with this id, perhaps of another type than %s; give each type an index of its own, or repair with a compare", c.Type)
	case guarded:
		return step{}, fmt.Errorf("the target has a different document with this id, perhaps from another backing index than %s", c.Index)
	case len(named) > 1:
		return step{}, fmt.Errorf("both %s and %s have this id; name one of them", named[0].Index, named[1].Index)
	case c.Op == wire.Delete:
		return step{verb: verbDelete, on: named[0]}, nil
	}
	return step{verb: verbIndex, on: named[0]}, nil
}

func routedBy(hits []*indices.Hit, routing string) []*indices.Hit {
	return slices.DeleteFunc(slices.Clone(hits), func(hit *indices.Hit) bool { return hit.Routing != routing })
}
