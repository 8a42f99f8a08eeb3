package repair

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/repair/bulk"
	"syncpipe/internal/wire"
)

// A writer applies the changes of one batch to one destination.
type writer struct {
	cluster *indices.Cluster
	sender  bulk.Sender
	catalog *catalog
	to      *destination

	dryRun bool
	// wereHeld says that the records have waited for the end of the input, and won't again.
	wereHeld bool
	// runDeletes says that the run may delete at all, and batchMayDelete that the delete gate has let this batch.
	runDeletes, batchMayDelete bool
	oldCopiesDeleted           *atomic.Int64
}

// write gives an outcome to changes whose ids all differ.
func (w *writer) write(ctx context.Context, changes []*change) error {
	rest, err := w.tryCreates(ctx, changes)
	if err != nil {
		return err
	}
	if err := w.lookAndWrite(ctx, rest); err != nil {
		return err
	}
	return w.deleteOldCopies(ctx, changes)
}

// tryCreates sends the creates without a look at the target, so that a restore costs
// one request a batch. That is safe, since the server refuses a create whose id is
// taken. It returns the changes that need a look: those refused so, and the other ops.
func (w *writer) tryCreates(ctx context.Context, changes []*change) ([]*change, error) {
	// A dry run has no server to refuse, and a data stream notices an id only in its newest index.
	if w.dryRun || w.to.isStream {
		return changes, nil
	}
	var rest []*change
	creates := request{items: make([]bulk.Item, 0, len(changes))}
	for _, c := range changes {
		if c.doc.Op == wire.Create {
			creates.add(c, w.item(c, step{action: bulk.Create}))
		} else {
			rest = append(rest, c)
		}
	}
	err := w.send(ctx, creates, func(c *change, _ error) { rest = append(rest, c) })
	return rest, err
}

// lookAndWrite reads what the target has under each id, and does what decide says.
func (w *writer) lookAndWrite(ctx context.Context, changes []*change) error {
	existing, err := findExisting(ctx, w.cluster, w.to, changes, func(c *change) string { return c.doc.Routing })
	if err != nil {
		return err
	}
	var writes request
	for _, c := range changes {
		if c.hasOutcome {
			continue
		}
		s, err := decide(c, existing[c])
		_, isRoutingConflict := errors.AsType[routingConflict](err)
		switch {
		case isRoutingConflict && !w.wereHeld:
			c.hold(err)
		case err != nil:
			c.fail(err)
		case s.action == "":
			c.inTarget = s.note == noteSame
			c.setOutcome(applier.Skip(s.note))
			w.catalog.markWritten(w.to) // a run that was killed may have left it unrefreshed
		default:
			writes.add(c, w.item(c, s))
			overwritesOldCopy := s.existing != nil && s.existing.Routing != c.doc.Routing
			if overwritesOldCopy {
				c.doc.OldRouting = nil
			}
		}
	}
	// A conflict means that the document has changed since the look.
	return w.send(ctx, writes, (*change).retry)
}

// deleteOldCopies finishes the changes of routing. It comes after the new copies are
// written, so that a run that is killed leaves a document twice and never loses it.
func (w *writer) deleteOldCopies(ctx context.Context, changes []*change) error {
	var moved []*change
	for _, c := range changes {
		if c.inTarget && c.doc.OldRouting != nil {
			c.hasOutcome = false // the outcome of the write stands, unless another is set below
			moved = append(moved, c)
		}
	}
	existing, err := findExisting(ctx, w.cluster, w.to, moved, func(c *change) string { return *c.doc.OldRouting })
	if err != nil {
		return err
	}
	var deletes request
	for _, c := range moved {
		oldRouting := *c.doc.OldRouting
		oldCopies := withRouting(existing[c], oldRouting)
		switch {
		case c.hasOutcome || len(oldCopies) == 0:
			continue
		case !w.runDeletes:
			c.setOutcome(applier.Skip(noteOldStays))
		case !w.batchMayDelete:
			undone := fmt.Errorf("written, but the copy with %s is not deleted", spellRouting(oldRouting))
			c.setOutcome(applier.AwaitDelete(c.withID(undone)))
		default:
			item := w.item(c, step{action: bulk.Delete, existing: oldCopies[0]})
			item.Ref.Routing = oldRouting
			deletes.add(c, item)
		}
	}
	return w.send(ctx, deletes, (*change).retry)
}

func (w *writer) item(c *change, s step) bulk.Item {
	item := bulk.Item{
		Action: s.action,
		Ref:    indices.Ref{Index: w.to.writeTo, ID: c.doc.ID, Routing: c.doc.Routing, Type: c.docType},
		Parent: c.parent,
		Source: c.doc.Source,
	}
	if s.existing == nil {
		return item
	}
	item.Ref.Index = s.existing.Index
	// A delete must hit only the document that was seen. A data stream takes no replacement without a sequence number.
	needsSeqNo := s.action == bulk.Delete || w.to.isStream
	if needsSeqNo && w.to.dialect.ChecksSeqNo() {
		item.IfSeqNo, item.IfPrimaryTerm = s.existing.SeqNo, s.existing.PrimaryTerm
	}
	return item
}

// A request is items to send, and at the same positions the changes that they are for.
type request struct {
	items   []bulk.Item
	changes []*change
}

func (r *request) add(c *change, item bulk.Item) {
	r.items = append(r.items, item)
	r.changes = append(r.changes, c)
}

// send gives each change the outcome of its item, or passes it to onConflict.
func (w *writer) send(ctx context.Context, r request, onConflict func(*change, error)) error {
	if err := w.sender.Send(ctx, r.items); err != nil {
		w.catalog.markWritten(w.to) // some items may have gone in
		return err
	}
	if slices.ContainsFunc(r.items, func(item bulk.Item) bool { return item.Result.Err == nil }) {
		w.catalog.markWritten(w.to)
	}
	for i, c := range r.changes {
		action, result := r.items[i].Action, r.items[i].Result
		deletesOldCopy := action == bulk.Delete && c.doc.Op != wire.Delete
		serverBusy := result.Status == http.StatusTooManyRequests || result.Status == http.StatusServiceUnavailable
		switch {
		case result.Err == nil && deletesOldCopy:
			w.oldCopiesDeleted.Add(1)
		case result.Err == nil && action == bulk.Index && c.doc.Op == wire.Create:
			c.inTarget = true
			c.setOutcome(applier.Replaced())
		case result.Err == nil:
			c.inTarget = action != bulk.Delete
			c.setOutcome(applier.Outcome{})
		case result.Status == http.StatusConflict:
			onConflict(c, result.Err)
		case serverBusy || shardMayRecover(result.Err):
			c.retry(result.Err)
		default:
			c.fail(result.Err)
		}
	}
	return nil
}
