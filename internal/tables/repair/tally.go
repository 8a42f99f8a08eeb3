package repair

import (
	"context"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
)

// A tally counts, for each value that some changes touch, the target's rows that
// have the value and those that refer to it. The maps are keyed by effect.id.
type tally struct {
	holders, referrers map[spill.Hash]int64
	// unreadable is set if the account may not read a parent table. The tally then
	// assumes that the parents exist, and leaves it to the server to check.
	unreadable error
}

// takeTally asks the server for the counts. The effects must have their ids.
func takeTally(ctx context.Context, tx tables.Tx, effects [][]effect) (*tally, error) {
	t := &tally{holders: map[spill.Hash]int64{}, referrers: map[spill.Hash]int64{}}
	needsHolders := func(e effect) bool {
		return e.takesUniqueValue() || e.action == order.Refer || e.givesUpReferencedValue()
	}
	for _, same := range byConstraint(effects, needsHolders) {
		constraint := same[0].constraint
		err := countRows(ctx, tx, constraint.Holders, same, t.holders)
		parentIsUnreadable := tables.CauseOf(err) == tables.Denied && constraint.Kind == tables.ChildEnd
		if parentIsUnreadable {
			t.unreadable = err
			for _, e := range same {
				t.holders[e.id] = 1
			}
		} else if err != nil {
			return nil, err
		}
	}
	for _, same := range byConstraint(effects, effect.givesUpReferencedValue) {
		if err := countRows(ctx, tx, same[0].constraint.Referrers, same, t.referrers); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// countRows adds to counts the number of rows with each value that it lacks so far.
func countRows(ctx context.Context, tx tables.Tx, in tables.Place, effects []*effect, counts map[spill.Hash]int64) error {
	unasked := slices.DeleteFunc(slices.Clone(effects), func(e *effect) bool {
		_, asked := counts[e.id]
		if !asked {
			counts[e.id] = 0
		}
		return asked
	})
	found, err := tx.Count(ctx, in, valuesOf(unasked))
	for i, count := range found {
		counts[unasked[i].id] = count
	}
	return err
}

// apply updates the counts as if a change with these effects had been written.
func (t *tally) apply(effects []effect) { t.add(effects, 1) }

// undo reverses apply.
func (t *tally) undo(effects []effect) { t.add(effects, -1) }

func (t *tally) add(effects []effect, sign int64) {
	for _, e := range effects {
		switch e.action {
		case order.Take:
			t.holders[e.id] += sign
		case order.GiveUp:
			t.holders[e.id] -= sign
		case order.Refer:
			t.referrers[e.id] += sign
		default:
			t.referrers[e.id] -= sign
		}
	}
}
