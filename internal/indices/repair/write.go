package repair

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"syncpipe/internal/applier"
	"syncpipe/internal/wire"
)

// A writer applies changes to one destination.
type writer struct {
	*Target
	to              *destination
	late, mayDelete bool
}

// write settles changes whose ids all differ.
func (w *writer) write(ctx context.Context, changes []*change) error {
	unsure, err := w.createUnseen(ctx, changes)
	if err != nil {
		return err
	}
	occupants, err := w.look(ctx, unsure, func(c *change) string { return c.Routing })
	if err != nil {
		return err
	}
	var entries []entry
	for _, c := range unsure {
		if c.settled {
			continue
		}
		s, err := decide(c, occupants[c])
		_, movable := errors.AsType[inTheWay](err)
		switch {
		case movable && !w.late:
			c.hold(err)
		case err != nil:
			c.fail(err)
		case s.verb == "":
			c.wrote = s.note == noteSame
			c.settle(applier.Skip(s.note))
			w.catalog.touch(w.to) // a run that was killed may have left it unrefreshed
		default:
			if entries = append(entries, w.entry(c, s)); s.on != nil && s.on.Routing != c.Routing {
				c.OldRouting = nil // the old copy is overwritten
			}
		}
	}
	if err := w.send(ctx, entries, raced); err != nil {
		return err
	}
	return w.removeOldCopies(ctx, slices.DeleteFunc(changes, func(c *change) bool { return !c.wrote || c.OldRouting == nil }))
}

// createUnseen sends the creates without a look at the target, which makes a
// restore one request a batch. It returns the changes that need a look.
func (w *writer) createUnseen(ctx context.Context, changes []*change) (unsure []*change, err error) {
	// A data stream notices an id only in its newest index.
	blind := w.config.Script == nil && !w.to.stream
	entries := make([]entry, 0, len(changes))
	for _, c := range changes {
		if blind && c.Op == wire.Create {
			entries = append(entries, w.entry(c, step{verb: verbCreate}))
		} else {
			unsure = append(unsure, c)
		}
	}
	err = w.send(ctx, entries, func(c *change, _ error) { unsure = append(unsure, c) })
	return unsure, err
}

func (w *writer) entry(c *change, s step) entry {
	e := entry{change: c, verb: s.verb, index: w.to.intake, routing: c.Routing}
	if s.on == nil {
		return e
	}
	// A delete must hit the document that was seen, and a data stream takes no other replacement.
	if e.index = s.on.Index; w.to.ChecksSeqNo() && (s.verb == verbDelete || w.to.stream) {
		e.seqNo, e.term = s.on.SeqNo, s.on.PrimaryTerm
	}
	return e
}

// raced is for a document that changed between the look and the write.
func raced(c *change, err error) { c.retry(err) }

// send settles each entry's change by the server's answer, except after a conflict.
func (w *writer) send(ctx context.Context, entries []entry, conflict func(*change, error)) error {
	if len(entries) == 0 {
		return nil
	}
	err := w.bulk.send(ctx, entries)
	if err != nil || slices.ContainsFunc(entries, func(e entry) bool { return e.err == nil }) {
		w.catalog.touch(w.to)
	}
	if err != nil {
		return err
	}
	for i := range entries {
		switch e := &entries[i]; {
		case e.err == nil && e.verb == verbDelete && e.Op != wire.Delete:
			w.oldCopies.Add(1)
		case e.err == nil:
			e.wrote = e.verb != verbDelete
			e.settle(applier.Outcome{})
		case e.status == http.StatusConflict:
			conflict(e.change, e.err)
		case e.status == http.StatusTooManyRequests || e.status == http.StatusServiceUnavailable || transientCause(e.err):
			e.retry(e.err)
		default:
			e.fail(e.err)
		}
	}
	return nil
}
