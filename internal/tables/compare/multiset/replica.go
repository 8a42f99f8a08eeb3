package multiset

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

// A tally stands for the rows that one side has under a mark, at one moment.
type tally struct {
	copies, selected int64
	// sum is that of a hash of the compared values of each selected copy.
	sum uint64
}

func (t tally) matches(other tally) bool { return t.selected == other.selected && t.sum == other.sum }

// A waitingMark is a suspect that may be mere lag.
type waitingMark struct {
	last, now [2]tally
	// stillFor counts the waits since it last changed.
	stillFor int
}

// atListOnReplica is atList for a target that gets the source's changes late. It counts only
// the rows whose copies stay as they are, on both sides, while the replica catches up.
func (l secondLook) atListOnReplica(ctx context.Context, marks []tables.Mark) error {
	waiting := make(map[tables.Mark]*waitingMark, len(marks))
	for _, mark := range marks {
		waiting[mark] = &waitingMark{}
	}
	if err := l.readTallies(ctx, waiting, nil); err != nil {
		return err
	}
	maps.DeleteFunc(waiting, func(_ tables.Mark, w *waitingMark) bool { return w.now[target].matches(w.now[source]) })
	for waits := 0; len(waiting) > 0 && waits < tables.MaxWaits; waits++ {
		if err := l.table.CatchUp(ctx, nil); err != nil {
			return fmt.Errorf("the sides differ in at least %s, but that may be lag: %w", report.Plural(int64(len(waiting)), "row", "rows"), err)
		}
		if err := l.lookAfterWait(ctx, waiting); err != nil {
			return err
		}
	}
	if len(waiting) > 0 {
		l.rows.out.Fault(fmt.Errorf("%s: could not compare %s whose copies changed during every wait for the replica; try again when there are fewer writes",
			l.table.Name, report.Plural(int64(len(waiting)), "row", "rows")))
	}
	return nil
}

// lookAfterWait drops the marks that have proved equal, and counts the rows of those that have stood still for long enough.
func (l secondLook) lookAfterWait(ctx context.Context, waiting map[tables.Mark]*waitingMark) error {
	// Whether a mark has moved shows only once all its rows are read, so their entries are put by until then.
	entries := spill.NewSorter(sorterMemory / 2)
	defer entries.Close()
	err := l.readTallies(ctx, waiting, func(side int, copies tables.RowCopies) error {
		if waiting[copies.Mark].stillFor+1 < tables.StillWaits {
			return nil
		}
		return l.rows.spell(side, copies, func(key, value []byte) error {
			return entries.Add(append(appendMark(nil, copies.Mark), key...), value)
		})
	})
	if err != nil {
		return err
	}
	for mark, w := range waiting {
		switch {
		case w.now[target].matches(w.now[source]) || w.now[target].matches(w.last[source]):
			delete(waiting, mark)
		case w.now == w.last:
			w.stillFor++
		default:
			w.stillFor = 0
		}
	}
	isStill := func(mark tables.Mark, _ *waitingMark) bool {
		return waiting[mark] != nil && waiting[mark].stillFor >= tables.StillWaits
	}
	for entry, err := range entries.All() {
		if err == nil && isStill(readMark(entry.Key), nil) {
			err = l.rows.entries.Add(entry.Key[markSize:], entry.Value)
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	maps.DeleteFunc(waiting, isStill)
	return nil
}

// readTallies reads both sides anew. It also gives the rows to each, unless that is nil.
func (l secondLook) readTallies(ctx context.Context, waiting map[tables.Mark]*waitingMark, each func(side int, copies tables.RowCopies) error) error {
	if err := l.options.Throttle(ctx); err != nil {
		return err
	}
	for _, w := range waiting {
		w.last, w.now = w.now, [2]tally{}
	}
	marks := slices.Collect(maps.Keys(waiting))
	for _, side := range lookOrder {
		err := l.table.sides()[side].Reader.CopiesOf(ctx, l.spread, marks, func(copies tables.RowCopies) error {
			w := waiting[copies.Mark]
			if w == nil {
				return nil
			}
			w.now[side].copies += copies.Count
			w.now[side].selected += copies.Selected
			w.now[side].sum += uint64(copies.Selected) * l.comparedHash(side, copies.Row)
			if each == nil {
				return nil
			}
			return each(side, copies)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// comparedHash is the same on both sides for rows that are equal.
func (l secondLook) comparedHash(side int, row tables.Row) uint64 {
	var values []byte
	for i, p := range l.table.sides()[side].Selection.Copied {
		if l.rows.compared[i] {
			values = p.AppendCanonical(values, row.Value(i, p.Own))
		}
	}
	return binary.BigEndian.Uint64(spill.HashOf(values).Append(nil))
}
