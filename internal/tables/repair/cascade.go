package repair

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

var errInPart = errors.New("not cascaded: another part may move the rows that refer to this one; when all parts have run, run the job whole")

// cascade makes the changes that only their rows' children keep out, and lets the foreign keys act on those.
func (r *replay) cascade(ctx context.Context) error {
	allowed := newPlacements()
	defer allowed.close()
	if err := r.findCascades(ctx, allowed); err != nil {
		return err
	}
	if err := r.solve(ctx, allowed.all(), tables.Cascading, 0); err != nil {
		return err
	}
	return r.writePages(ctx, allowed.all(), tables.Cascading)
}

// findCascades lists the changes that may cascade. A delete may not while an
// update within its reach is undone: that may have been meant to move a row away.
func (r *replay) findCascades(ctx context.Context, allowed *placements) error {
	undone := r.target.failedUpdates.tables()
	err := r.records.eachPage(ctx, r.records.all(), func(page []*change) error {
		for _, c := range standing(page) {
			if c.op == wire.Update {
				undone[c.table.ID] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.records.eachPage(ctx, r.records.all(), func(page []*change) error {
		for _, c := range standing(page) {
			if r.records.lastVerdict(c) != referenced {
				continue
			}
			r.stopUnsafeCascade(c, undone)
			if !c.isStopped() {
				allowed.add(c.placement)
			}
		}
		return r.records.resolveStopped(page)
	})
}

func (r *replay) stopUnsafeCascade(c *change, undone map[tables.Name]bool) {
	if c.inPart {
		c.stop(refused, errInPart)
	}
	if c.op != wire.Delete || len(undone) == 0 {
		return
	}
	for _, table := range r.records.catalog.relations.Descendants(c.table.ID) {
		if undone[table] {
			c.stop(referenced, fmt.Errorf("not deleted: an update of %s has failed, and the cascade might take its row", table))
		}
	}
}

// failedUpdates are the lines of the updates that were refused, or have met a lock and not gone in since.
type failedUpdates struct {
	mu    sync.Mutex
	lines map[tables.Name]map[int64]bool
}

const (
	maxFailedUpdates = 100_000
	// manyMore stands for the lines past maxFailedUpdates, and is never taken back.
	manyMore = -1
)

// note takes a change's latest verdict.
func (f *failedUpdates) note(c *change) {
	if c.op != wire.Update || c.table == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lines == nil {
		f.lines = map[tables.Name]map[int64]bool{}
	}
	switch lines := f.lines[c.table.ID]; {
	case c.verdict != refused && c.verdict != busy:
		delete(lines, c.line)
	case lines == nil:
		f.lines[c.table.ID] = map[int64]bool{c.line: true}
	case len(lines) < maxFailedUpdates:
		lines[c.line] = true
	default:
		lines[manyMore] = true
	}
}

// tables returns those with a failed update.
func (f *failedUpdates) tables() map[tables.Name]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := map[tables.Name]bool{}
	for name, lines := range f.lines {
		if len(lines) > 0 {
			names[name] = true
		}
	}
	return names
}
