package repair

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// hiddenReferences tells of foreign keys that may exist unseen. The server lists
// none of a table on which the account has no privilege, yet it acts on them.
type hiddenReferences struct {
	store   Store
	log     *slog.Logger
	ignored bool // the run ignores foreign keys

	mu sync.Mutex
	// unseen says, for each database that has been probed, which tables the account may not see, or "".
	unseen map[string]string
	warned bool
}

// probe finds out what mayReferTo needs, since that is called inside a transaction.
func (h *hiddenReferences) probe(ctx context.Context, changes []*change) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ignored {
		return nil
	}
	if h.unseen == nil {
		h.unseen = map[string]string{}
	}
	for _, c := range standing(changes) {
		database := c.table.ID.Database
		if _, probed := h.unseen[database]; probed {
			continue
		}
		unseen, err := h.findUnseen(ctx, database)
		if err != nil {
			return err
		}
		h.unseen[database] = unseen
	}
	return nil
}

// forget has every database probed again.
func (h *hiddenReferences) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unseen = nil
}

func (h *hiddenReferences) findUnseen(ctx context.Context, database string) (string, error) {
	if all, err := h.store.SeesAll(ctx, database); err != nil || !all {
		return "all the tables of " + database, err
	}
	if all, err := h.store.SeesAll(ctx, ""); err != nil || !all {
		return "the tables of other databases", err
	}
	return "", nil
}

// possible reports whether the account may not see all that refers to the tables probed so far.
func (h *hiddenReferences) possible() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, unseen := range h.unseen {
		if unseen != "" {
			return true
		}
	}
	return false
}

// mayReferTo reports whether the changes of one statement take away what an unseen row may refer to.
func (h *hiddenReferences) mayReferTo(changes []*change) bool {
	table := changes[0].table
	h.mu.Lock()
	unseen := h.unseen[table.ID.Database]
	h.mu.Unlock()
	// Engines that can't roll back have no foreign keys either.
	return unseen != "" && table.Transactional && slices.ContainsFunc(changes, takesAwayValue)
}

// warnOnce comes ahead of each statement for which mayReferTo holds.
func (h *hiddenReferences) warnOnce(table *tables.LinkedTable) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.warned {
		return
	}
	h.warned = true
	h.log.Warn(fmt.Sprintf("%s: the account may not see %s, so it can't be checked whether their rows refer to what is deleted or changed in %s; "+
		"a foreign key there could cascade, or be left with orphans by records that only work together. SELECT on *.* lets it be checked",
		h.store.Label(), h.unseen[table.ID.Database], table.Name))
}

func takesAwayValue(c *change) bool {
	return c.op == wire.Delete || c.renames || c.before != nil && slices.ContainsFunc(c.effects(), effect.givesUpUniqueValue)
}
