package repair

import (
	"context"
	"database/sql"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// maxSpares is how many values are tried for one row.
const maxSpares = 40

// park moves the unique values that updates will give up out of the way, so
// that the updates may then come in any order. A row that can't be parked is
// left: if it is in the way, the change that needs its value is stopped.
func (s *session) park(ctx context.Context, changes []*change) error {
	lot := &parking{session: s, reserved: map[token]bool{}, highest: map[*tables.Column]int64{}}
	all := groups(changes)
	for _, group := range all {
		for _, index := range group[0].table.Unique {
			_, taken := moves(group, index, (*change).after)
			for _, p := range taken {
				lot.reserved[p.table.place(index).token(offers, blur(index, p.tuple))] = true
			}
		}
	}
	for _, group := range all {
		for _, index := range group[0].table.Unique {
			given, _ := moves(group, index, (*change).after)
			for _, p := range given {
				if err := lot.park(ctx, p.change, index); err != nil {
					return err
				}
			}
		}
	}
	if slices.ContainsFunc(changes, isStopped) {
		return errUndone
	}
	for _, st := range lot.unprinted {
		s.script.print(st)
	}
	return nil
}

type parking struct {
	*session
	reserved map[token]bool // wanted by a change, or parked on
	highest  map[*tables.Column]int64
	// unprinted waits until nothing can fail, or a script might leave a row parked.
	unprinted []*tables.Statement
}

func (p *parking) move(ctx context.Context, c *change, column *tables.Column, to wire.Value) error {
	st := tables.SQL("UPDATE ", c.table.Name.SQL(), " SET ", column.SQL(), "=").Value(column, to)
	st = whereNamed(keepStamps(st, c.table, []*tables.Column{column}), []*change{c})
	if p.script != nil {
		p.unprinted = append(p.unprinted, st)
		return nil
	}
	return p.exec(ctx, st)
}

func (p *parking) park(ctx context.Context, c *change, index []*tables.Column) error {
	column := parkable(c, index)
	if column == nil {
		return nil
	}
	row, at := slices.Clone(c.before), slices.Index(c.table.watched, column)
	for try := range maxSpares {
		highest, err := p.next(ctx, c.table, column)
		if err != nil {
			return err
		}
		row[at] = spare(column, c.before[at].Text, highest, try)
		free, err := p.reserve(ctx, c, index, row)
		if err == nil && !free {
			continue
		} else if err == nil {
			err = p.move(ctx, c, column, row[at])
		}
		if err == nil {
			return nil
		}
		if fatal := p.survive(ctx, err); fatal != nil {
			return fatal
		} else if verdictOf(err) == busy {
			c.stop(busy, err)
			return errUndone
		}
	}
	return nil
}

// parkable picks a column of the index that the change will set anyway.
func parkable(c *change, index []*tables.Column) *tables.Column {
	var best *tables.Column
	for _, column := range index {
		if c.op != wire.Delete && slices.Contains(c.written, column) && !slices.Contains(c.keyColumns, column) &&
			(best == nil || roominess(column) >= roominess(best)) {
			best = column
		}
	}
	return best
}

// reserve reports whether nobody wants a row's values in an index. Whether a
// row has them, the UPDATE will tell; only a dry run has to ask.
func (p *parking) reserve(ctx context.Context, c *change, index []*tables.Column, row image) (bool, error) {
	at, tuple := c.table.place(index), c.table.tuple(row, index)
	if tuple == "" {
		return true, nil
	}
	spot := at.token(offers, blur(index, tuple))
	if p.reserved[spot] {
		return false, nil
	}
	p.reserved[spot] = true
	if p.script == nil {
		return true, nil
	}
	used, err := p.present(ctx, at, []probe{{c, tuple}})
	return len(used) == 0 && !p.script.forecast.has(spot), err
}

// next counts on from the highest number in a column.
func (p *parking) next(ctx context.Context, t *table, column *tables.Column) (int64, error) {
	if _, known := p.highest[column]; !known && column.Numeric() && !column.Nullable {
		st := tables.SQL("SELECT FLOOR(MAX(", column.SQL(), ")+0) FROM ", t.Name.SQL())
		if err := p.query(ctx, t.id, st, "", func(cells []sql.RawBytes) { p.highest[column] = countFrom(string(cells[0])) }); err != nil {
			return 0, err
		}
	}
	p.highest[column]++
	return p.highest[column], nil
}
