package multiset

import (
	"context"
	"maps"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// Recheck takes the second look at some rows, given by the values of their copied columns.
// It returns how many copies of each the target holds, or nil if that is a replica.
func Recheck(ctx context.Context, table Table, rows []tables.Image, options Options, out Output) (held []int64, err error) {
	counts := newRowCounts(table, out)
	defer counts.close()
	search := newRowSearch(table, rows)
	if table.CatchUp != nil {
		if err := search.onReplica(ctx, secondLook{table: table, options: options, rows: counts}); err != nil {
			return nil, err
		}
		return nil, counts.report(ctx)
	}
	inTarget := map[string]int64{}
	err = search.read(ctx, options, func(side int, row tables.Image, copies tables.RowCopies) error {
		if side == target {
			inTarget[counts.spelling(row)] += copies.Count
		}
		return counts.add(side, copies)
	})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		held = append(held, inTarget[counts.spelling(row)])
	}
	return held, counts.report(ctx)
}

func (r *rowCounts) spelling(row tables.Image) string {
	var packed []byte
	for i, value := range row {
		packed = r.spelledAs(i).AppendCanonical(packed, value)
	}
	return string(packed)
}

// A rowSearch finds rows by those compared columns in which both servers spell equal values alike.
// So it finds all the rows of a group, or none.
type rowSearch struct {
	table Table
	// places are those of its columns among the copied ones.
	places []int
	// sought has the values of those columns, under their canonical form.
	sought map[string][]wire.Value
}

func newRowSearch(table Table, rows []tables.Image) rowSearch {
	s := rowSearch{table: table, sought: map[string][]wire.Value{}}
	selection := table.Source.Selection
	for place, p := range selection.Copied {
		if slices.Contains(selection.Compared, p) && !p.ComparedByValue() {
			s.places = append(s.places, place)
		}
	}
	for _, row := range rows {
		values := make([]wire.Value, len(s.places))
		for i, place := range s.places {
			values[i] = row[place]
		}
		s.sought[s.canonical(row)] = values
	}
	return s
}

func (s rowSearch) canonical(row tables.Image) string {
	var packed []byte
	for _, place := range s.places {
		packed = s.table.Source.Selection.Copied[place].AppendCanonical(packed, row[place])
	}
	return string(packed)
}

func (s rowSearch) read(ctx context.Context, options Options, each func(side int, row tables.Image, copies tables.RowCopies) error) error {
	perPass := max(min(options.MaxStatement/(2*bytesPerMark), maxMarks), 1)
	for names := range slices.Chunk(slices.Sorted(maps.Keys(s.sought)), perPass) {
		if err := options.Throttle(ctx); err != nil {
			return err
		}
		for _, side := range lookOrder {
			if err := s.readSide(ctx, side, names, each); err != nil {
				return err
			}
		}
	}
	return nil
}

// readSide takes sorted keys of sought.
func (s rowSearch) readSide(ctx context.Context, side int, names []string, each func(int, tables.Image, tables.RowCopies) error) error {
	from := s.table.sides()[side]
	copied := from.Selection.Copied.Own()
	columns, rows := make([]*tables.Column, len(s.places)), make([][]wire.Value, len(names))
	for i, place := range s.places {
		columns[i] = copied[place]
	}
	for i, name := range names {
		rows[i] = s.sought[name]
	}
	return from.Reader.CopiesLike(ctx, columns, rows, func(copies tables.RowCopies) error {
		row := make(tables.Image, len(copied))
		for i, column := range copied {
			row[i] = copies.Row.Value(i, column)
		}
		if _, isSought := slices.BinarySearch(names, s.canonical(row)); !isSought {
			return nil
		}
		return each(side, row, copies)
	})
}

// onReplica finds the rows' marks, and leaves the rest to the look that sorts out lag.
func (s rowSearch) onReplica(ctx context.Context, look secondLook) error {
	marks := map[tables.Mark]bool{}
	err := s.read(ctx, look.options, func(_ int, _ tables.Image, copies tables.RowCopies) error {
		marks[copies.Mark] = true
		return nil
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(slices.Collect(maps.Keys(marks)), look.marksPerPass()) {
		if err := look.atListOnReplica(ctx, some); err != nil {
			return err
		}
	}
	return nil
}
