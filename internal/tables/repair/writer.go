package repair

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/triggers"
	"syncpipe/internal/wire"
)

// A writer makes changes in one transaction, and stops those that fail.
type writer struct {
	tx           tables.Tx
	mode         tables.TxMode
	maxStatement int // in bytes
	bulkValues   int // the most in an INSERT without a lookup
	weigh        func(*tables.Column, wire.Value) (size int, alone bool)
	hidden       *hiddenReferences
	// limitsDeletes is as in Options.
	limitsDeletes bool
	// possibleParents are the tables in which a statement would have cascaded, had a new foreign key referred to them.
	possibleParents []*tables.LinkedTable
	// hasOwnWrites says that the transaction has checked its rows against what the finder saw, and has written to them since.
	hasOwnWrites bool
	// lockWaits counts the statements that have met a lock.
	lockWaits int
}

// writeUnordered writes the changes of a batch. It orders them only by table, so a change
// that depends on another row may be stopped, to be held for later.
func (w *writer) writeUnordered(ctx context.Context, changes []*change) error {
	for _, group := range groups(changes) {
		rest, err := w.insertWithoutLookup(ctx, group)
		if err != nil {
			return err
		}
		if err := w.locateAndWrite(ctx, rest); err != nil {
			return err
		}
	}
	return nil
}

// locateAndWrite looks up the rows of changes, and then writes the changes.
func (w *writer) locateAndWrite(ctx context.Context, changes []*change) error {
	if err := w.locate(ctx, changes); err != nil {
		return err
	}
	return w.writeLocated(ctx, changes)
}

// insertWithoutLookup is the fast way to fill a table: if a group has only creates, it inserts them without looking
// for their rows first. It gives up at the first statement that fails, and returns the changes that are not written.
func (w *writer) insertWithoutLookup(ctx context.Context, group []*change) ([]*change, error) {
	mayBeThere := func(c *change) bool { return c.op != wire.Create || c.oldKey != "" || c.isKeyless() }
	table := group[0].table
	mayStayChanged := !table.Transactional && !table.Triggers.On(wire.Create).None()
	if !w.tx.Enforces() || mayStayChanged || slices.ContainsFunc(group, mayBeThere) {
		return group, nil
	}
	mostRows := min(rowsPerInsert, max(w.bulkValues/max(len(group[0].columnSet.written), 1), 1))
	// Statements of equal length can share one prepared statement.
	parts := (len(group) + mostRows - 1) / mostRows
	for chunk := range tables.Chunks(group, (len(group)+parts-1)/parts, w.maxStatement, insertSize) {
		edit := editOf(chunk)
		edit.Bulk = true
		err := w.tx.Write(ctx, edit)
		if err != nil && tables.CauseOf(err).FailsOnlyStatement() {
			return group, nil
		} else if err != nil {
			return nil, err
		}
		group = group[len(chunk):]
	}
	return nil, nil
}

var errGone = errors.New("already gone")

// locate locks the row of each change, and notes in the change how it is. A row counts only if
// its key is spelled exactly as in the record, because 'ABC' and 'abc' may belong to different records.
func (w *writer) locate(ctx context.Context, changes []*change) error {
	err := w.withRows(ctx, changes, func(c *change, rows map[tables.Key]tables.Image) {
		if c.isKeyless() {
			c.planCopies(w.limitsDeletes)
			return
		}
		c.renames = rows[c.key] == nil && c.oldKey != "" && rows[c.oldKey] != nil
		c.before = rows[c.presentKey()]
		c.absent = c.before == nil
		if c.op == wire.Delete && c.before == nil {
			c.stop(needless, errGone)
		}
	})
	if err != nil {
		return err
	}
	return w.skipChanged(ctx, changes)
}

// withRows locks and reads the rows under the keys and old keys of the changes that are not stopped.
// It calls a function for each change, with all the rows that its query has found.
func (w *writer) withRows(ctx context.Context, changes []*change, each func(*change, map[tables.Key]tables.Image)) error {
	read := func(some []*change) error {
		rows, err := w.lock(ctx, some)
		if err != nil {
			return err
		}
		for _, c := range some {
			each(c, rows)
		}
		return nil
	}
	for _, group := range groups(notStopped(changes)) {
		most, size := tables.KeysPerQuery, keySize
		if group[0].isKeyless() {
			most, size = rowsPerScan, scanSize
		}
		for chunk := range tables.Chunks(group, most, w.maxStatement, size) {
			if err := w.bisect(chunk, read); err != nil {
				return err
			}
		}
	}
	return nil
}

// lock reads the rows of some changes of one group, in one query.
func (w *writer) lock(ctx context.Context, changes []*change) (map[tables.Key]tables.Image, error) {
	if changes[0].isKeyless() {
		return w.lockCopies(ctx, changes)
	}
	var keys []tables.Key
	for _, c := range changes {
		keys = append(keys, c.key)
		if c.oldKey != "" {
			keys = append(keys, c.oldKey)
		}
	}
	return w.tx.Lock(ctx, changes[0].table, changes[0].columnSet.keyColumns, keys)
}

// writeLocated writes located changes, in as few statements as it can.
func (w *writer) writeLocated(ctx context.Context, changes []*change) error {
	setsNothing := func(c *change) bool { return c.statementOp() == wire.Update && !c.renames && c.columnSet.hasOnlyKey() }
	arranged := slices.DeleteFunc(arrange(notStopped(changes)), setsNothing)
	for chunk := range statements(arranged, w.maxStatement) {
		if err := w.bisect(chunk, func(some []*change) error { return w.writeValid(ctx, some) }); err != nil {
			return err
		}
	}
	return nil
}

// writeValid writes changes in one statement. It stops and leaves out those that it finds to break a constraint.
func (w *writer) writeValid(ctx context.Context, changes []*change) error {
	// Check first where the server wouldn't object: it cascades silently, and a dry run refuses nothing.
	mayCascade := w.mode == tables.Checked && slices.ContainsFunc(changes, (*change).givesUpReferencedValue)
	if mayCascade || !w.tx.Enforces() {
		if err := w.stopViolations(ctx, changes); err != nil {
			return err
		}
		return w.write(ctx, notStopped(changes))
	}
	refusal := w.write(ctx, changes)
	if !tables.CauseOf(refusal).IsConflict() {
		return refusal
	}
	// Some row conflicts. A few queries find all such rows, whereas bisect would take two statements for each.
	if err := w.stopViolations(ctx, changes); err != nil {
		return err
	}
	if rest := notStopped(changes); len(rest) < len(changes) {
		return w.write(ctx, rest)
	}
	return refusal
}

// write sends one statement for the changes, with no check of their constraints.
func (w *writer) write(ctx context.Context, changes []*change) error {
	if len(changes) == 0 {
		return nil
	}
	edit := editOf(changes)
	if w.hidden.mayReferTo(changes) {
		w.hidden.warnOnce(edit.Table)
		edit.UnseenReferrers = true
	}
	// A foreign key can refer only to indexed columns. If a table's one index is that
	// of the record's key, an update changes an indexed value only when it renames the row.
	mayUpdateIndex := edit.Op == wire.Update && (edit.Table.Indexes > 1 || changes[0].renames)
	mayCascade := edit.Op == wire.Delete || mayUpdateIndex
	if mayCascade && edit.Table.Transactional && !slices.Contains(w.possibleParents, edit.Table) {
		w.possibleParents = append(w.possibleParents, edit.Table)
	}
	err := w.send(ctx, edit, changes)
	if changed, byTrigger := errors.AsType[*triggers.ChangedError](err); byTrigger {
		return w.writeUnchanged(ctx, changes, changed)
	}
	return err
}

// writeUnchanged stops the changes whose rows a trigger has altered, and sees that the others are in.
func (w *writer) writeUnchanged(ctx context.Context, changes []*change, changed *triggers.ChangedError) error {
	for i, reason := range changed.Reasons {
		if reason != nil {
			changes[i].stop(refused, reason)
		}
	}
	if !changed.Undone {
		return nil
	}
	// The others are checked again, since one may have relied on a row that now stays as it was.
	return w.writeValid(ctx, notStopped(changes))
}

// checkReferrersAreKnown runs before the commit. It fails if a foreign key that refers to a written
// table was added after the catalog was read, since that key may have cascaded unnoticed.
func (w *writer) checkReferrersAreKnown(ctx context.Context) error {
	serverCascades := w.mode != tables.Unchecked && w.tx.Enforces()
	if len(w.possibleParents) == 0 || !serverCascades {
		return nil
	}
	now, err := w.tx.RecentRelations(ctx)
	if err != nil {
		return err
	}
	for _, table := range w.possibleParents {
		for _, key := range now.To[table.ID] {
			if !table.Knows(key) {
				return tables.WithCause(tables.Transient, errKeysChanged)
			}
		}
	}
	return nil
}

// After maxLockWaits in one transaction, bisect stops searching for the locked row.
// All the rows of the statement count as busy, and are tried again later.
const maxLockWaits = 24

// Of up to fewBlocked changes that a constraint has stopped, bisect tries each alone.
// Such failures come in crowds, and halving then takes two statements for each row.
const fewBlocked = 16

// bisect calls run with the changes. If its statement fails, it tries each half in turn,
// until it has found the single changes that fail, and stops those.
func (w *writer) bisect(changes []*change, run func([]*change) error) error {
	changes = notStopped(changes)
	if len(changes) == 0 {
		return nil
	}
	err := run(changes)
	if err == nil || !tables.CauseOf(err).FailsOnlyStatement() {
		return err
	}
	v := verdictOf(err)
	if v == busy {
		w.lockWaits++
	}
	changes = notStopped(changes)
	tooManyLocks := v == busy && w.lockWaits > maxLockWaits
	if len(changes) > 1 && !tooManyLocks {
		size := (len(changes) + 1) / 2
		if v == blocked && len(changes) <= fewBlocked {
			size = 1
		}
		for part := range slices.Chunk(changes, size) {
			if err := w.bisect(part, run); err != nil {
				return err
			}
		}
		return nil
	}
	for _, c := range changes {
		c.stop(v, err)
	}
	return nil
}
