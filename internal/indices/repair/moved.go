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
	limit := w.config.Apply.MaxDelete
	var entries []entry
	for _, c := range moved {
		old := routedBy(occupants[c], *c.OldRouting)
		switch {
		case c.settled || len(old) == 0:
		case !w.config.Apply.Delete:
			c.settle(applier.Skip(noteOldStays))
		// What the delete records leave of the limit is known only at the end of the input.
		case limit != nil && !w.late:
			c.hold(fmt.Errorf("written, but the copy with %s is not deleted: the run was cut short", spellRouting(*c.OldRouting)))
		case limit != nil && w.deletes.Load() >= *limit:
			c.fail(fmt.Errorf("written, but the copy with %s is not deleted: --max-delete %d is reached", spellRouting(*c.OldRouting), *limit))
		default:
			e := w.entry(c, step{verb: verbDelete, on: old[0]})
			e.routing = *c.OldRouting
			entries = append(entries, e)
			w.deletes.Add(1)
		}
	}
	err = w.send(ctx, entries, raced)
	for _, e := range entries {
		if e.err != nil {
			w.deletes.Add(-1)
		}
	}
	return err
}
