package repair

import (
	"context"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/spare"
	"syncpipe/internal/wire"
)

// A parkingLot parks rows: it replaces a unique value that a row is about to give up with
// a spare one. Once all the rows of a cycle are parked, their updates can go in in any order.
type parkingLot struct {
	writer *writer
	// reserved is the set of values that some change will take, by effect.id.
	reserved *spill.Map
	// highest is the highest number in each column, counting the spare values handed out.
	highest map[*tables.Column]int64
}

// park parks the rows of located changes. A row that can't be parked stays as it is,
// and any change that needs its value will be stopped.
func (p *parkingLot) park(ctx context.Context, changes []*change) error {
	for _, group := range groups(changes) {
		for _, index := range group[0].columnSet.constraints {
			column := parkableColumn(group[0].columnSet, index)
			if column == nil {
				continue
			}
			givesUp := func(e effect) bool { return e.constraint == index && e.givesUpUniqueValue() }
			inTheWay := filter(notStopped(group), func(c *change) bool { return slices.ContainsFunc(c.effects(), givesUp) })
			for try := 0; try < spare.MaxTries && len(inTheWay) > 0; try++ {
				var err error
				if inTheWay, err = p.tryToPark(ctx, inTheWay, column, try); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// parkableColumn picks the column of a unique index to put a spare value in, or nil.
// It must be one that the change sets afterwards, so that no spare value stays.
func parkableColumn(s *columnSet, index *tables.Constraint) *tables.Column {
	if index.Kind != tables.UniqueIndex {
		return nil
	}
	var best *tables.Column
	for _, column := range index.Columns {
		willBeSet := slices.Contains(s.written, column) && !slices.Contains(s.keyColumns, column)
		isEasiest := best == nil || spare.Ease(column) >= spare.Ease(best)
		if willBeSet && isEasiest {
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
		equalsOldValue := len(effects[i]) == 0
		if equalsOldValue || slices.ContainsFunc(effects[i], p.isReserved) {
			move.stop(blocked, nil)
		}
	}
	if err := p.writer.writeLocated(ctx, moves); err != nil {
		return nil, err
	}
	for i, move := range moves {
		switch move.verdict {
		case noVerdict:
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
	table, original := changes[0].table, changes[0].columnSet
	_, knowsHighest := p.highest[column]
	triesNull := column.Nullable && try == 0 // as spare.Value does
	if column.Numeric() && !triesNull && !knowsHighest {
		highest, err := p.writer.tx.Highest(ctx, table.ID, column)
		if err != nil {
			return nil, err
		}
		p.highest[column] = highest
	}
	oneColumn := &columnSet{keyColumns: original.keyColumns, written: []*tables.Column{column}, constraints: original.constraints}
	// What the server will compute from a spare value is unknown. It is assumed to collide with nothing.
	oneColumn.generated = original.generated
	unknown := make([]wire.Value, len(original.generated))
	moves := make([]*change, len(changes))
	for i, c := range changes {
		if _, known := p.highest[column]; known {
			p.highest[column]++
		}
		value := spare.Value(column, c.before[slices.Index(table.Watched, column)].Text, p.highest[column], try)
		moves[i] = &change{table: table, columnSet: oneColumn, op: wire.Update, key: c.presentKey(), before: c.before, values: []wire.Value{value}, generated: unknown}
		moves[i].valuesSize, moves[i].ownUpdate = p.writer.weigh(column, value)
	}
	return moves, nil
}
