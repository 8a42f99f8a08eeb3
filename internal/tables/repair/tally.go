package repair

import (
	"context"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
)

// A tally is how many rows hold, and how many refer to, the values that decide
// whether some changes can go in. Its keys are the ids of effects.
type tally struct {
	holders, referrers map[spill.Hash]int64
	// unreadable is the error for a parent's table that the account may not read.
	// Its values count as held, which leaves them to the server's own check.
	unreadable error
}

// takeTally counts the rows for some folded effects.
func takeTally(ctx context.Context, tx tables.Tx, effects [][]effect) (*tally, error) {
	t := &tally{holders: map[spill.Hash]int64{}, referrers: map[spill.Hash]int64{}}
	needsHolders := func(e effect) bool {
		return e.takesUniqueValue() || e.action == order.Refer || e.givesUpReferencedValue()
	}
	for _, same := range byConstraint(effects, needsHolders) {
		constraint := same[0].constraint
		err := countRows(ctx, tx, constraint.Holders, same, t.holders)
		if tables.CauseOf(err) == tables.Denied && constraint.Kind == tables.ChildEnd {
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

// countRows asks about each value once.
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

// add counts a change's effects as done, or with a sign of -1, as undone.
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
