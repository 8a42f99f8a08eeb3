package repair

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A writer makes changes in one transaction, and stops those that fail.
type writer struct {
	tx     tables.Tx
	mode   tables.TxMode
	room   int // for one statement
	weigh  func(*tables.Column, wire.Value) (size int, alone bool)
	hidden *hiddenReferences
	// exposed are the tables in which a statement may have set off a foreign key that isn't known.
	exposed []*tables.LinkedTable
	// lockWaits counts the statements that have met a lock.
	lockWaits int
}

// writeUnordered makes the changes of a batch, as far as an order by tables gets them in.
func (w *writer) writeUnordered(ctx context.Context, changes []*change) error {
	for _, group := range groups(changes) {
		rest, err := w.insertUnseen(ctx, group)
		if err != nil {
			return err
		}
		if err := w.writeInOrder(ctx, rest); err != nil {
			return err
		}
	}
	return nil
}

// writeInOrder makes changes by level.
func (w *writer) writeInOrder(ctx context.Context, changes []*change) error {
	if err := w.locate(ctx, changes); err != nil {
		return err
	}
	return w.store(ctx, changes)
}

// insertUnseen takes a group of creates at its word, without a look at the
// table. It returns the changes that are left after the first refusal.
func (w *writer) insertUnseen(ctx context.Context, group []*change) ([]*change, error) {
	mayBeThere := func(c *change) bool { return c.op != wire.Create || c.oldKey != "" }
	if !w.tx.Enforces() || slices.ContainsFunc(group, mayBeThere) {
		return group, nil
	}
	for chunk := range statements(group, w.room) {
		edit := editOf(chunk)
		edit.Bulk = true
		err := w.tx.Write(ctx, edit)
		if err != nil && tables.CauseOf(err).OfStatement() {
			return group, nil
		} else if err != nil {
			return nil, err
		}
		group = group[len(chunk):]
	}
	return nil, nil
}

var errGone = errors.New("already gone")

// locate locks the rows of changes, and notes them as they are. A row counts only
// if its key is spelled as in the record: 'ABC' may be another's row than 'abc'.
func (w *writer) locate(ctx context.Context, changes []*change) error {
	return w.withRows(ctx, changes, func(c *change, rows map[tables.Key]tables.Image) {
		c.renames = rows[c.key] == nil && c.oldKey != "" && rows[c.oldKey] != nil
		c.before = rows[c.presentKey()]
		c.absent = c.before == nil
		if c.op == wire.Delete && c.before == nil {
			c.stop(needless, errGone)
		}
	})
}

// withRows calls a function for each standing change, with the rows that it may mean.
func (w *writer) withRows(ctx context.Context, changes []*change, each func(*change, map[tables.Key]tables.Image)) error {
	read := func(some []*change) error {
		var keys []tables.Key
		for _, c := range some {
			keys = append(keys, c.key)
			if c.oldKey != "" {
				keys = append(keys, c.oldKey)
			}
		}
		rows, err := w.tx.Lock(ctx, some[0].table, some[0].shape.keyColumns, keys)
		if err != nil {
			return err
		}
		for _, c := range some {
			each(c, rows)
		}
		return nil
	}
	for _, group := range groups(standing(changes)) {
		for chunk := range tables.Chunks(group, tables.KeysPerQuery, w.room, keySize) {
			if err := w.bisect(chunk, read); err != nil {
				return err
			}
		}
	}
	return nil
}

// store writes located changes.
func (w *writer) store(ctx context.Context, changes []*change) error {
	setsNothing := func(c *change) bool { return c.statementOp() == wire.Update && !c.renames && c.shape.hasOnlyKey() }
	arranged := slices.DeleteFunc(arrange(standing(changes)), setsNothing)
	for chunk := range statements(arranged, w.room) {
		if err := w.bisect(chunk, func(some []*change) error { return w.send(ctx, some) }); err != nil {
			return err
		}
	}
	return nil
}

// send writes changes in one statement. It leaves out those that a constraint would stop, where it can tell.
func (w *writer) send(ctx context.Context, changes []*change) error {
	// The server would carry out a foreign key's action without a word, so that is looked into first.
	mayCascade := w.mode == tables.Checked && slices.ContainsFunc(changes, (*change).givesUpReferencedValue)
	if mayCascade || !w.tx.Enforces() {
		if err := w.screen(ctx, changes); err != nil {
			return err
		}
		return w.write(ctx, standing(changes))
	}
	refusal := w.write(ctx, changes)
	if !tables.CauseOf(refusal).IsConflict() {
		return refusal
	}
	// That finds any number of conflicts in a few queries, where halving takes two statements for each.
	if err := w.screen(ctx, changes); err != nil {
		return err
	}
	if rest := standing(changes); len(rest) < len(changes) {
		return w.write(ctx, rest)
	}
	return refusal
}

func (w *writer) write(ctx context.Context, changes []*change) error {
	if len(changes) == 0 {
		return nil
	}
	edit := editOf(changes)
	if w.hidden.mayReferTo(changes) {
		w.hidden.warnOnce(edit.Table)
		edit.UnseenReferrers = true
	}
	// A foreign key needs an index on the parent, and an update changes that of the record's key only to respell it.
	mayChangeIndex := edit.Op == wire.Delete || edit.Op == wire.Update && (edit.Table.Indexes > 1 || changes[0].renames)
	if mayChangeIndex && edit.Table.Transactional && !slices.Contains(w.exposed, edit.Table) {
		w.exposed = append(w.exposed, edit.Table)
	}
	return w.tx.Write(ctx, edit)
}

// checkReferrersAreKnown makes sure, before the commit, that no key has cascaded that was added after the catalog was read.
func (w *writer) checkReferrersAreKnown(ctx context.Context) error {
	if len(w.exposed) == 0 || w.mode == tables.Unchecked || !w.tx.Enforces() {
		return nil
	}
	now, err := w.tx.RecentRelations(ctx)
	if err != nil {
		return err
	}
	for _, table := range w.exposed {
		for _, key := range now.To[table.ID] {
			if !table.Knows(key) {
				return tables.WithCause(tables.Transient, errKeysChanged)
			}
		}
	}
	return nil
}

// Past maxLockWaits, a lock's error goes to all the rows of a statement, and a later try sorts them out.
const maxLockWaits = 24

// bisect runs a statement, and halves the changes until it has found those that fail.
func (w *writer) bisect(changes []*change, run func([]*change) error) error {
	changes = standing(changes)
	if len(changes) == 0 {
		return nil
	}
	err := run(changes)
	if err == nil || !tables.CauseOf(err).OfStatement() {
		return err
	}
	v := verdictOf(err)
	if v == busy {
		w.lockWaits++
	}
	changes = standing(changes)
	tooManyLocks := v == busy && w.lockWaits > maxLockWaits
	if half := len(changes) / 2; half > 0 && !tooManyLocks {
		if err := w.bisect(changes[:half], run); err != nil {
			return err
		}
		return w.bisect(changes[half:], run)
	}
	for _, c := range changes {
		c.stop(v, err)
	}
	return nil
}
