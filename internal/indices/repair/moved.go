package repair

import (
	"context"
	"fmt"

	"syncpipe/internal/applier"
)

// removeOldCopies takes changes of routing whose new copies are written, so
// that a run that is killed leaves a document twice and never loses it.
func (w *writer) removeOldCopies(ctx context.Context, moved []*change) error {
	for _, c := range moved {
		c.settled = false
	}
	occupants, err := w.look(ctx, moved, func(c *change) string { return *c.OldRouting })
	if err != nil {
		return err
	}
	var entries []entry
	for _, c := range moved {
		old := routedBy(occupants[c], *c.OldRouting)
		switch {
		case c.settled || len(old) == 0:
		case !w.config.Deletes:
			c.settle(applier.Skip(noteOldStays))
		case !w.mayDelete:
			c.settle(applier.AwaitDelete(c.name(fmt.Errorf("written, but the copy with %s is not deleted", spellRouting(*c.OldRouting)))))
		default:
			e := w.entry(c, step{verb: verbDelete, on: old[0]})
			e.routing = *c.OldRouting
			entries = append(entries, e)
		}
	}
	return w.send(ctx, entries, raced)
}
