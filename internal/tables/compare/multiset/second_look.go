package multiset

import (
	"cmp"
	"context"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

const (
	// bytesPerMark is the most that a mark adds to a query.
	bytesPerMark = 32
	// maxMarks bounds the memory that a list takes, here and in the servers.
	maxMarks = 50_000
)

// lookOrder has the source last: a row that it gains, and passes on to the target meanwhile, must not seem to be extra.
var lookOrder = [...]int{target, source}

// A secondLook reads the suspects' values, with the numbers of their copies as they are now.
type secondLook struct {
	table   Table
	spread  tables.Spread
	options Options
	rows    *rowCounts
}

func (l secondLook) marksPerPass() int {
	return max(min(l.options.MaxStatement/bytesPerMark, maxMarks), 1)
}

func (l secondLook) at(ctx context.Context, found *suspects) error {
	perPass := l.marksPerPass()
	manyPasses := found.marks.Len() > int64(perPass)
	muchDiffers := found.marks.Len() > found.rows/4
	// Only a list finds the target's copies outside its condition.
	if manyPasses && muchDiffers && l.table.Target.Selection.Where == "" && l.table.CatchUp == nil {
		return l.atAllRows(ctx, found)
	}
	for marks, err := range found.lists(perPass) {
		if err != nil {
			return err
		}
		if err := l.atList(ctx, marks); err != nil {
			return err
		}
	}
	return nil
}

func (l secondLook) atList(ctx context.Context, marks []tables.Mark) error {
	if l.table.CatchUp != nil {
		return l.atListOnReplica(ctx, marks)
	}
	// A server tests the two parts of a mark apart, so it may send a row that pairs one's CRC with another's hash.
	listed := make(map[tables.Mark]bool, len(marks))
	for _, mark := range marks {
		listed[mark] = true
	}
	return l.read(ctx, func(mark tables.Mark) bool { return listed[mark] },
		func(reader tables.MultisetReader, each func(tables.RowCopies) error) error {
			return reader.CopiesOf(ctx, l.spread, marks, each)
		})
}

func (l secondLook) atAllRows(ctx context.Context, found *suspects) error {
	listed := spill.NewMap(sorterMemory / 2)
	defer listed.Close()
	for entry, err := range found.marks.All() {
		if err != nil {
			return err
		}
		listed.Put(spill.HashOf(entry.Key), 1)
	}
	isSuspect := func(mark tables.Mark) bool {
		_, is := listed.Get(spill.HashOf(appendMark(nil, mark)))
		return is
	}
	err := l.read(ctx, isSuspect, func(reader tables.MultisetReader, each func(tables.RowCopies) error) error {
		return reader.AllCopies(ctx, l.spread, each)
	})
	return cmp.Or(err, listed.Err())
}

// read runs a query on each side, and counts the suspects among its rows.
func (l secondLook) read(ctx context.Context, isSuspect func(tables.Mark) bool, query func(tables.MultisetReader, func(tables.RowCopies) error) error) error {
	if err := l.options.Throttle(ctx); err != nil {
		return err
	}
	for _, side := range lookOrder {
		err := query(l.table.sides()[side].Reader, func(copies tables.RowCopies) error {
			if !isSuspect(copies.Mark) {
				return nil
			}
			return l.rows.add(side, copies)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
