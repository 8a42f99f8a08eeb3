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

// effects returns what a located change does with the values of its constraints.
func (c *change) effects() []effect {
	if len(c.columnSet.constraints) == 0 {
		return nil
	}
	after := c.after()
	return append(c.effectsOfBecoming(after), c.generatedColumnEffects(after)...)
}

// generatedColumnEffects covers a generated column that a foreign key refers to. Any update may change
// such a column, whatever the record says, so the row counts as giving its value up and taking it again.
// If the row has children, that makes it a cycle of one: it is written with foreign key checks off, so
// that nothing cascades, and is read back before the commit.
func (c *change) generatedColumnEffects(after tables.Image) []effect {
	var effects []effect
	for _, constraint := range c.columnSet.constraints {
		if constraint.Kind != tables.ParentEnd || !constraint.HasGeneratedColumn() {
			continue
		}
		value := c.table.ValueIn(c.before, constraint)
		seemsUnchanged := value != "" && value == c.table.ValueIn(after, constraint)
		if seemsUnchanged {
			effects = append(effects,
				effect{action: order.GiveUp, constraint: constraint, value: value},
				effect{action: order.Take, constraint: constraint, value: value})
		}
	}
	return effects
}

// effectsOfBecoming returns the effects of turning the row from c.before into after.
func (c *change) effectsOfBecoming(after tables.Image) []effect {
	var effects []effect
	for _, constraint := range c.columnSet.constraints {
		from, to := c.table.ValueIn(c.before, constraint), c.table.ValueIn(after, constraint)
		if from == to {
			continue
		}
		ofOld, ofNew := order.GiveUp, order.Take
		if constraint.Kind == tables.ChildEnd {
			ofOld, ofNew = order.StopReferring, order.Refer
		}
		if from != "" {
			effects = append(effects, effect{action: ofOld, constraint: constraint, value: from})
		}
		if to != "" {
			effects = append(effects, effect{action: ofNew, constraint: constraint, value: to})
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

// foldEffects sets the ids of effects, asking the server which values its collations take as equal.
// It then drops the effects that cancel out. There is one list of effects for each change.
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

// withoutRespellings drops each pair of effects that replaces a value with an equal one, such as 'abc' with 'ABC'.
// The pair stays for the parent of a foreign key, because the server cascades on any new spelling.
func withoutRespellings(effects []effect) []effect {
	for i := len(effects) - 1; i > 0; i-- {
		ofOld, ofNew := effects[i-1], effects[i]
		isRespelling := ofOld.constraint == ofNew.constraint && ofOld.id == ofNew.id
		if isRespelling && ofNew.constraint.Kind != tables.ParentEnd {
			effects = slices.Delete(effects, i-1, i+1)
			i--
		}
	}
	return effects
}

// byConstraint groups the wanted effects by constraint. The results point into effects.
func byConstraint(effects [][]effect, wanted func(effect) bool) [][]*effect {
	var lists [][]*effect
	positions := map[*tables.Constraint]int{}
	for _, ofChange := range effects {
		for i, e := range ofChange {
			if !wanted(e) {
				continue
			}
			at, known := positions[e.constraint]
			if !known {
				at = len(lists)
				positions[e.constraint] = at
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
