package repair

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/placement"
	"syncpipe/internal/wire"
)

var errInPart = errors.New("not cascaded: another part may move the rows that refer to this one; when all parts have run, run the job whole")

const dryRunWarning = "a dry run doesn't work out what a cascade does to the rows that it reaches: " +
	"it may leave out records that need such a row changed or gone, and a foreign key further down may stop the script"

// A cascadeGuard collects, during a round with Options.Cascade, what tells a safe cascade from one that would lose data.
type cascadeGuard struct {
	log           *slog.Logger
	claims        claims
	failedUpdates failedUpdates
	warned        sync.Once
}

func (g *cascadeGuard) warnOfDryRun() { g.warned.Do(func() { g.log.Warn(dryRunWarning) }) }

// cascade writes the changes that are held only because other rows refer to theirs.
// It lets the foreign keys delete or update those other rows.
func (r *replay) cascade(ctx context.Context) error {
	allowed := placement.NewList()
	defer allowed.Close()
	if err := r.findCascades(ctx, allowed); err != nil {
		return err
	}
	if err := r.orderAndWrite(ctx, allowed.All(), tables.Cascading, 0); err != nil {
		return err
	}
	return r.writePages(ctx, allowed.All(), tables.Cascading)
}

// findCascades adds to allowed the changes that can safely cascade. It reports the unsafe ones with their reasons.
func (r *replay) findCascades(ctx context.Context, allowed *placement.List) error {
	outstanding, err := r.tablesWithOutstandingUpdates(ctx)
	if err != nil {
		return err
	}
	return r.records.eachPage(ctx, r.records.all(), func(page []*change) error {
		candidates := filter(notStopped(page), func(c *change) bool { return r.records.lastVerdict(c) == referenced })
		for _, c := range candidates {
			r.stopUnsafeCascade(c, outstanding)
		}
		if err := r.stopClaimed(ctx, notStopped(candidates)); err != nil {
			return err
		}
		for _, c := range notStopped(candidates) {
			allowed.Add(c.placement)
		}
		return r.records.resolveStopped(page)
	})
}

// tablesWithOutstandingUpdates returns the tables with an update that has failed or is still held.
// A create counts as an update if its row exists.
func (r *replay) tablesWithOutstandingUpdates(ctx context.Context) (map[tables.Name]bool, error) {
	outstanding := r.cascades.failedUpdates.tables()
	return outstanding, r.records.eachPage(ctx, r.records.all(), func(page []*change) error {
		page = withoutDeletes(notStopped(page))
		err := r.transactions.run(ctx, tables.Reading, func(w *writer) error { return w.locate(ctx, page) })
		for _, c := range page {
			outstanding[c.table.ID] = outstanding[c.table.ID] || !c.absent
		}
		return err
	})
}

// stopClaimed stops the changes whose cascade would reach rows that other records rely on: see claims.
func (r *replay) stopClaimed(ctx context.Context, changes []*change) error {
	if len(changes) == 0 {
		return nil
	}
	catalog := r.records.catalog
	if err := catalog.ReadRules(ctx); err != nil {
		return err
	}
	return r.transactions.run(ctx, tables.Reading, func(w *writer) error {
		if !w.tx.Enforces() {
			r.cascades.warnOfDryRun()
		}
		if err := w.locate(ctx, changes); err != nil {
			return err
		}
		return w.bisect(changes, func(some []*change) error {
			effects, err := foldedEffects(ctx, w.tx, some)
			for i := 0; err == nil && i < len(some); i++ {
				walk := cascadeWalk{tx: w.tx, catalog: catalog, claims: &r.cascades.claims, change: some[i], seen: map[spill.Hash]bool{}}
				err = walk.stopIfClaimed(ctx, effects[i])
			}
			return err
		})
	})
}

// stopUnsafeCascade stops a change if some record may yet move a child to another parent. That record may be
// in another part of the job or, for a delete, an outstanding update in a table that the cascade can reach.
func (r *replay) stopUnsafeCascade(c *change, outstanding map[tables.Name]bool) {
	if c.inPart {
		c.stop(refused, errInPart)
	}
	if c.op != wire.Delete || len(outstanding) == 0 {
		return
	}
	for _, table := range r.records.catalog.Relations().Descendants(c.table.ID) {
		if outstanding[table] {
			c.stop(referenced, fmt.Errorf("not deleted: an update of %s has failed, and the cascade might take its row", table))
		}
	}
}
