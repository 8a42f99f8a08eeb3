package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
	"syncpipe/internal/wire"
)

// stopViolations works out what would happen if located changes were written one after the other. It stops
// those that would break a constraint, or make a foreign key cascade. It writes nothing.
func (w *writer) stopViolations(ctx context.Context, changes []*change) error {
	effects := make([][]effect, len(changes))
	for i, c := range changes {
		effects[i] = slices.DeleteFunc(c.effects(), func(e effect) bool {
			return w.mode == tables.Unchecked && e.constraint.Kind != tables.UniqueIndex
		})
	}
	if err := foldEffects(ctx, w.tx, effects); err != nil {
		return err
	}
	rows, err := takeTally(ctx, w.tx, effects)
	if err != nil {
		return err
	}
	for i, c := range changes {
		rows.apply(effects[i])
		w.stopIfViolating(c, effects[i], rows)
		if c.isStopped() {
			rows.undo(effects[i])
		}
	}
	return nil
}

// stopIfViolating stops a change that breaks a constraint. The tally must already include its effects.
func (w *writer) stopIfViolating(c *change, effects []effect, rows *tally) {
	for _, e := range effects {
		leavesChildren := e.givesUpReferencedValue() && rows.referrers[e.id] > 0
		if !leavesChildren {
			continue
		}
		switch {
		case w.mode != tables.Cascading:
			c.stop(referenced, errReferenced(c, e))
		case e.constraint.ForeignKey.RuleFor(c.op).Restricts():
			c.stop(referenced, errRestricted(e))
		}
	}
	for _, e := range effects {
		switch {
		case e.takesUniqueValue() && (rows.holders[e.id] > 1 || c.addsSeveral()):
			c.stop(blocked, tables.WithCause(tables.Duplicate, duplicateError{e}))
		case e.action == order.Refer && rows.holders[e.id] <= 0:
			c.stop(blocked, errOrphan(e))
		}
	}
}

func errReferenced(c *change, e effect) error {
	children := e.constraint.Referrers
	if c.op == wire.Delete {
		return fmt.Errorf("not deleted: the row is still referenced by %s (%s); delete or move those rows, or see --cascade",
			children.Table, tables.NameList(children.Columns))
	}
	return fmt.Errorf("not updated: its old %s is still referenced by %s (%s); update those rows too, or see --cascade",
		tables.NameList(e.constraint.Columns), children.Table, tables.NameList(children.Columns))
}

func errRestricted(e effect) error {
	children := e.constraint.Referrers
	return fmt.Errorf("not cascaded: the row is still referenced by %s (%s), whose foreign key doesn't cascade; delete or move those rows",
		children.Table, tables.NameList(children.Columns))
}

func errOrphan(e effect) error {
	return fmt.Errorf("a foreign key fails: %s has no row for the value of %s", e.constraint.Holders.Table, tables.NameList(e.constraint.Columns))
}

// A duplicateError is a collision that was foreseen. Its text starts like the server's own message.
type duplicateError struct{ taken effect }

func (e duplicateError) Error() string {
	var texts []string
	for _, field := range e.taken.value.Fields(e.taken.constraint.Columns) {
		texts = append(texts, field.Text)
	}
	return fmt.Sprintf("Duplicate entry %.64q: another row keeps that value of the unique index on %s",
		strings.Join(texts, "-"), tables.NameList(e.taken.constraint.Columns))
}
