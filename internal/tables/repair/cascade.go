package repair

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

var errInPart = errors.New("not cascaded: another part may move the rows that refer to this one; when all parts have run, run the job whole")

const dryRunWarning = "a dry run doesn't work out what a cascade does to the rows that it reaches: " +
	"it may leave out records that need such a row changed or gone, and a foreign key further down may stop the script"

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

// findCascades lists the changes that may cascade.
func (r *replay) findCascades(ctx context.Context, allowed *placements) error {
	undone, err := r.tablesWithUndoneUpdates(ctx)
	if err != nil {
		return err
	}
	return r.records.eachPage(ctx, r.records.all(), func(page []*change) error {
		candidates, _ := partition(standing(page), func(c *change) bool { return r.records.lastVerdict(c) == referenced })
		for _, c := range candidates {
			r.stopUnsafeCascade(c, undone)
		}
		if err := r.stopClaimed(ctx, standing(candidates)); err != nil {
			return err
		}
		for _, c := range standing(candidates) {
			allowed.add(c.placement)
		}
		return r.records.resolveStopped(page)
	})
}

// tablesWithUndoneUpdates counts a create as an update if its row is there.
func (r *replay) tablesWithUndoneUpdates(ctx context.Context) (map[tables.Name]bool, error) {
	undone := r.target.failedUpdates.tables()
	return undone, r.records.eachPage(ctx, r.records.all(), func(page []*change) error {
		page = withoutDeletes(standing(page))
		err := r.target.transactions.run(ctx, tables.Reading, func(w *writer) error { return w.locate(ctx, page) })
		for _, c := range page {
			undone[c.table.ID] = undone[c.table.ID] || !c.absent
		}
		return err
	})
}

// stopClaimed stops the changes whose cascade would undo what other records say.
func (r *replay) stopClaimed(ctx context.Context, changes []*change) error {
	if len(changes) == 0 {
		return nil
	}
	catalog := r.records.catalog
	if !r.rulesKnown {
		if err := r.target.store.ReadRules(ctx, catalog.relations); err != nil {
			return err
		}
		r.rulesKnown = true
	}
	return r.target.transactions.run(ctx, tables.Reading, func(w *writer) error {
		if !w.tx.Enforces() {
			r.target.warnOfCascades.Do(func() { r.target.log.Warn(dryRunWarning) })
		}
		if err := w.locate(ctx, changes); err != nil {
			return err
		}
		return w.bisect(changes, func(some []*change) error {
			effects, err := foldedEffects(ctx, w.tx, some)
			for i := 0; err == nil && i < len(some); i++ {
				walk := cascadeWalk{tx: w.tx, catalog: catalog, claims: &r.target.claims, change: some[i], seen: map[spill.Hash]bool{}}
				err = walk.stopIfClaimed(ctx, effects[i])
			}
			return err
		})
	})
}

// stopUnsafeCascade keeps a delete from cascading while an update within its
// reach is undone: that may have been meant to move a row away.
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
// A create counts too, unless its row is known not to be there.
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
	if c.op == wire.Delete || c.table == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lines == nil {
		f.lines = map[tables.Name]map[int64]bool{}
	}
	switch lines := f.lines[c.table.ID]; {
	case c.absent, c.verdict != refused && c.verdict != busy:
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
