package repair

import (
	"context"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// maxSpares is how many values are tried for one row.
const maxSpares = 40

// A parkingLot moves the unique values that updates will give up out of the way,
// onto spare ones, so that the updates may then come in any order.
type parkingLot struct {
	writer *writer
	// reserved holds the ids of the values that some change will take.
	reserved *spill.Map
	// highest is the highest number that each column has had.
	highest map[*tables.Column]int64
}

// park takes located changes. A row that can't be parked is left: if it is in
// the way, the change that needs its value is stopped.
func (p *parkingLot) park(ctx context.Context, changes []*change) error {
	for _, group := range groups(changes) {
		for _, index := range group[0].shape.constraints {
			column := parkableColumn(group[0].shape, index)
			if column == nil {
				continue
			}
			givesUp := func(e effect) bool { return e.constraint == index && e.givesUpUniqueValue() }
			inTheWay, _ := partition(standing(group), func(c *change) bool { return slices.ContainsFunc(c.effects(), givesUp) })
			for try := 0; try < maxSpares && len(inTheWay) > 0; try++ {
				var err error
				if inTheWay, err = p.tryToPark(ctx, inTheWay, column, try); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// parkableColumn picks a column of a unique index that the changes will set anyway, or nil.
func parkableColumn(s *shape, index *tables.Constraint) *tables.Column {
	if index.Kind != tables.UniqueIndex {
		return nil
	}
	var best *tables.Column
	for _, column := range index.Columns {
		willBeSet := slices.Contains(s.written, column) && !slices.Contains(s.keyColumns, column)
		if willBeSet && (best == nil || roominess(column) >= roominess(best)) {
			best = column
		}
	}
	return best
}

// tryToPark tries one spare value for each change of a group, and returns those that need another.
func (p *parkingLot) tryToPark(ctx context.Context, changes []*change, column *tables.Column, try int) (left []*change, err error) {
	moves, err := p.proposeMoves(ctx, changes, column, try)
	if err != nil {
		return nil, err
	}
	effects, err := foldedEffects(ctx, p.writer.tx, moves)
	if err != nil {
		return nil, err
	}
	for i, move := range moves {
		// A spare that equals the old value has no effects, and frees nothing.
		if len(effects[i]) == 0 || slices.ContainsFunc(effects[i], p.isReserved) {
			move.stop(blocked, nil)
		}
	}
	if err := p.writer.store(ctx, moves); err != nil {
		return nil, err
	}
	for i, move := range moves {
		switch move.verdict {
		case unstopped:
			changes[i].before = move.after()
		case busy:
			changes[i].stop(busy, move.reason)
		default:
			left = append(left, changes[i])
		}
	}
	return left, nil
}

func (p *parkingLot) isReserved(e effect) bool {
	_, reserved := p.reserved.Get(e.id)
	return reserved && e.takesUniqueValue()
}

// proposeMoves returns, for each change, an update that sets one column of its row to a spare value.
func (p *parkingLot) proposeMoves(ctx context.Context, changes []*change, column *tables.Column, try int) ([]*change, error) {
	table, original := changes[0].table, changes[0].shape
	if _, known := p.highest[column]; !known && column.Numeric() && (!column.Nullable || try > 0) {
		highest, err := p.writer.tx.Highest(ctx, table.ID, column)
		if err != nil {
			return nil, err
		}
		p.highest[column] = highest
	}
	oneColumn := &shape{keyColumns: original.keyColumns, written: []*tables.Column{column}, constraints: original.constraints}
	// What the server computes from a spare value is taken to be out of the way too.
	oneColumn.generated = original.generated
	unknown := make([]wire.Value, len(original.generated))
	moves := make([]*change, len(changes))
	for i, c := range changes {
		if _, known := p.highest[column]; known {
			p.highest[column]++
		}
		value := spare(column, c.before[slices.Index(table.Watched, column)].Text, p.highest[column], try)
		moves[i] = &change{table: table, shape: oneColumn, op: wire.Update, key: c.presentKey(), before: c.before, values: []wire.Value{value}, generated: unknown}
		moves[i].valuesSize, moves[i].alone = p.writer.weigh(column, value)
	}
	return moves, nil
}
