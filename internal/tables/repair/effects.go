package repair

import (
	"context"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
)

// An effect is what a change does with one value of a constraint.
type effect struct {
	action     order.Action
	constraint *tables.Constraint
	value      tables.Key
	// id is the same for the values that the constraint takes as equal. foldEffects sets it.
	id spill.Hash
}

func (e effect) takesUniqueValue() bool {
	return e.action == order.Take && e.constraint.Kind == tables.UniqueIndex
}

func (e effect) givesUpUniqueValue() bool {
	return e.action == order.GiveUp && e.constraint.Kind == tables.UniqueIndex
}

func (e effect) givesUpReferencedValue() bool {
	return e.action == order.GiveUp && e.constraint.Kind == tables.ParentEnd
}

// effects returns those of a located change.
func (c *change) effects() []effect {
	if len(c.shape.constraints) == 0 {
		return nil
	}
	after := c.after()
	return append(c.effectsOfBecoming(after), c.unforeseenEffects(after)...)
}

// unforeseenEffects covers a referenced value in a generated column, which any update may change, whatever
// its record says. The row counts as giving the value up and taking it again. So if it has children,
// it is written as a cycle is: nothing can cascade, and the row is read back before the commit.
func (c *change) unforeseenEffects(after tables.Image) []effect {
	var effects []effect
	for _, constraint := range c.shape.constraints {
		if constraint.Kind != tables.ParentEnd || !constraint.HasGeneratedColumn() {
			continue
		}
		if value := c.table.ValueIn(c.before, constraint); value != "" && value == c.table.ValueIn(after, constraint) {
			effects = append(effects,
				effect{action: order.GiveUp, constraint: constraint, value: value},
				effect{action: order.Take, constraint: constraint, value: value})
		}
	}
	return effects
}

func (c *change) effectsOfBecoming(after tables.Image) []effect {
	var effects []effect
	for _, constraint := range c.shape.constraints {
		from, to := c.table.ValueIn(c.before, constraint), c.table.ValueIn(after, constraint)
		if from == to {
			continue
		}
		leave, enter := order.GiveUp, order.Take
		if constraint.Kind == tables.ChildEnd {
			leave, enter = order.StopReferring, order.Refer
		}
		if from != "" {
			effects = append(effects, effect{action: leave, constraint: constraint, value: from})
		}
		if to != "" {
			effects = append(effects, effect{action: enter, constraint: constraint, value: to})
		}
	}
	return effects
}

func (c *change) givesUpReferencedValue() bool {
	return c.before != nil && c.table.IsReferenced() && slices.ContainsFunc(c.effects(), effect.givesUpReferencedValue)
}

// foldedEffects returns the effects of each located change, with their ids.
func foldedEffects(ctx context.Context, tx tables.Tx, changes []*change) ([][]effect, error) {
	effects := make([][]effect, len(changes))
	for i, c := range changes {
		effects[i] = c.effects()
	}
	return effects, foldEffects(ctx, tx, effects)
}

// foldEffects gives effects their ids, and drops those that cancel out.
func foldEffects(ctx context.Context, tx tables.Tx, effects [][]effect) error {
	for _, same := range byConstraint(effects, func(effect) bool { return true }) {
		constraint := same[0].constraint
		folded, err := tx.Fold(ctx, constraint.Columns, valuesOf(same))
		if err != nil {
			return err
		}
		for i, e := range same {
			e.id = spill.HashOf([]byte(constraint.ID + string(folded[i])))
		}
	}
	for i := range effects {
		effects[i] = withoutRespellings(effects[i])
	}
	return nil
}

// withoutRespellings drops each pair of effects that leave a value and enter an equal one.
// A parent's pair stays: the server takes any new spelling for a change, and cascades.
func withoutRespellings(effects []effect) []effect {
	for i := len(effects) - 1; i > 0; i-- {
		leave, enter := effects[i-1], effects[i]
		if leave.constraint == enter.constraint && leave.id == enter.id && enter.constraint.Kind != tables.ParentEnd {
			effects = slices.Delete(effects, i-1, i+1)
			i--
		}
	}
	return effects
}

// byConstraint sorts the wanted effects into lists of one constraint each.
func byConstraint(effects [][]effect, wanted func(effect) bool) [][]*effect {
	var lists [][]*effect
	places := map[*tables.Constraint]int{}
	for _, ofChange := range effects {
		for i, e := range ofChange {
			if !wanted(e) {
				continue
			}
			at, known := places[e.constraint]
			if !known {
				at = len(lists)
				places[e.constraint] = at
				lists = append(lists, nil)
			}
			lists[at] = append(lists[at], &ofChange[i])
		}
	}
	return lists
}

func valuesOf(effects []*effect) []tables.Key {
	values := make([]tables.Key, len(effects))
	for i, e := range effects {
		values[i] = e.value
	}
	return values
}
