// Package triggers keeps a table's triggers from changing a repair unnoticed.
//
// A session can't switch triggers off, and many are harmless. So they are named before the first
// write, and what was written is read back. A statement in which one has changed a row is undone.
package triggers

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"syncpipe/internal/report"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// namedTables is the most tables that the summary lists.
const namedTables = 5

// A Watch follows the triggers of one run. Its methods may be called at the same time.
type Watch struct {
	log *slog.Logger

	mu sync.Mutex
	// announced has the warnings that are out.
	announced map[string]bool
	// fired has the names of the tables whose triggers have run.
	fired              map[string]bool
	hiddenMayHaveFired bool
}

// NewWatch returns a Watch that warns in log.
func NewWatch(log *slog.Logger) *Watch {
	return &Watch{log: log, announced: map[string]bool{}, fired: map[string]bool{}}
}

// Guard returns a transaction whose Write minds triggers, and may return a *ChangedError.
func (w *Watch) Guard(tx tables.Tx) tables.Tx { return guardedTx{Tx: tx, watch: w} }

// Caveats returns what the summary has to say of the triggers that have run.
func (w *Watch) Caveats() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var caveats []string
	if len(w.fired) > 0 {
		where := report.Plural(int64(len(w.fired)), "table", "tables")
		if len(w.fired) <= namedTables {
			where = strings.Join(slices.Sorted(maps.Keys(w.fired)), ", ")
		}
		caveats = append(caveats, "the triggers of "+where+" ran, so other tables may have changed")
	}
	if w.hiddenMayHaveFired {
		caveats = append(caveats, "any triggers that the account can't see may have changed other tables")
	}
	return caveats
}

func (w *Watch) announce(table *tables.LinkedTable, dryRun bool) {
	warning := fmt.Sprintf("%s has triggers, which will run and may change other tables: %s", table.Name, table.Triggers)
	switch {
	case table.Triggers.Hidden && dryRun:
		warning = "without the TRIGGER privilege the account can't see the target's triggers; the script doesn't check what any would do"
	case table.Triggers.Hidden:
		warning = "without the TRIGGER privilege the account can't see the target's triggers, so each row that is written is read back"
	case dryRun:
		warning += "; the script doesn't check what they do to its rows"
	}
	w.warnOnce(warning)
}

func (w *Watch) warnOfTolerated(edit tables.Edit, tolerated map[*tables.Column]bool, fired tables.Triggers) {
	for _, column := range edit.Compared {
		if tolerated[column] {
			w.warnOnce(fmt.Sprintf(`%s: %s has changed %s in rows whose records have no "not_compared"; they stay so, and still differ unless tblhash -I names that column`,
				edit.Table.Name, subject(fired), column.Quoted()))
		}
	}
}

// warnOnce holds the lock while it warns, so that no other transaction writes first.
func (w *Watch) warnOnce(warning string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.announced[warning] {
		w.announced[warning] = true
		w.log.Warn(warning)
	}
}

func (w *Watch) noteFired(table *tables.LinkedTable) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if table.Triggers.Hidden {
		w.hiddenMayHaveFired = true
	} else {
		w.fired[table.Name.String()] = true
	}
}

type guardedTx struct {
	tables.Tx
	watch *Watch
}

func (g guardedTx) Write(ctx context.Context, edit tables.Edit) error {
	fired := edit.Table.Triggers.On(edit.Op)
	if fired.None() {
		return g.Tx.Write(ctx, edit)
	}
	g.watch.announce(edit.Table, !g.Enforces())
	var changed *ChangedError
	var tolerated map[*tables.Column]bool
	var err error
	if edit.Op == wire.Delete { // a trigger can refuse that, but not keep the row
		err = g.Tx.Write(ctx, edit)
	} else {
		err = g.Try(ctx, edit, func(stored map[tables.Key][]wire.Value) bool {
			changed, tolerated = findChanges(edit, stored, fired)
			return changed == nil
		})
	}
	if err != nil {
		return blame(fired, err)
	}
	isUndone := changed != nil && changed.Undone
	if g.Enforces() && !isUndone {
		g.watch.noteFired(edit.Table)
		g.watch.warnOfTolerated(edit, tolerated, fired)
	}
	if changed != nil {
		return tables.WithCause(tables.Invalid, changed)
	}
	return nil
}

// blame names the triggers in a statement's error. The server doesn't say whether it was theirs.
func blame(fired tables.Triggers, err error) error {
	if cause := tables.CauseOf(err); !cause.FailsOnlyStatement() && cause != tables.Denied {
		return err
	}
	return fmt.Errorf("%w; %s may be the cause", err, subject(fired))
}

func subject(fired tables.Triggers) string {
	switch len(fired.Seen) {
	case 0:
		return "a trigger that the account can't see"
	case 1:
		return "the trigger " + fired.String()
	}
	return "one of the triggers " + fired.String()
}
