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

// privileges say how much of the server the account can see.
type privileges interface {
	// Label names the server in messages.
	Label() string
	// SeesAll reports whether the account sees every table of a database, or with "", of the server.
	SeesAll(ctx context.Context, database string) (bool, error)
}

// hiddenReferences knows where there may be foreign keys that the account can't see. The server doesn't
// list the foreign keys of a table on which the account has no privilege, but it still acts on them.
type hiddenReferences struct {
	store   privileges
	log     *slog.Logger
	ignored bool // the run ignores foreign keys

	mu sync.Mutex
	// unseen has an entry for each database that has been probed. It describes, for a warning,
	// the tables that may be hidden from the account, and is "" if none can be.
	unseen map[string]string
	warned bool
}

// probe reads the account's privileges on the databases of some changes, for mayReferTo.
// It must run before Begin, since the Store can't be asked during a transaction.
func (h *hiddenReferences) probe(ctx context.Context, changes []*change) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ignored {
		return nil
	}
	if h.unseen == nil {
		h.unseen = map[string]string{}
	}
	for _, c := range notStopped(changes) {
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

// forget drops what probe has read, so that it is read again.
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

// mayExist reports whether a hidden table could refer to any database that has been probed.
func (h *hiddenReferences) mayExist() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, unseen := range h.unseen {
		if unseen != "" {
			return true
		}
	}
	return false
}

// mayReferTo reports whether a row of a hidden table could refer to a value that the changes take away.
// The changes are those of one statement.
func (h *hiddenReferences) mayReferTo(changes []*change) bool {
	table := changes[0].table
	h.mu.Lock()
	unseen := h.unseen[table.ID.Database]
	h.mu.Unlock()
	// Engines that can't roll back have no foreign keys either.
	return unseen != "" && table.Transactional && slices.ContainsFunc(changes, takesAwayValue)
}

// warnOnce tells the user, once in a run, of a statement for which mayReferTo holds.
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

// takesAwayValue reports whether a change removes a key or a unique value, which a foreign key could refer to.
func takesAwayValue(c *change) bool {
	if c.op == wire.Delete || c.renames {
		return true
	}
	rowExists := c.before != nil
	return rowExists && slices.ContainsFunc(c.effects(), effect.givesUpUniqueValue)
}
