package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
	"syncpipe/internal/tables/repair/schemas"
	"syncpipe/internal/wire"
)

// claims are the foreign key values that the records of a round rely on. A record claims a value if its
// row refers to it, or if it gives the value to a parent row. Children with a claimed value are meant
// to keep it, so no cascade may reach them.
type claims struct {
	mu sync.Mutex
	// values is the set of claimed values, by effect.id.
	values *spill.Map
	// keys is the set of foreign keys with any claim, by Constraint.ID.
	keys map[string]bool
}

// note adds the claims of a batch's changes, whether or not they were written.
func (s *claims) note(ctx context.Context, tx tables.Tx, changes []*change) error {
	var effects [][]effect
	for _, c := range withoutDeletes(changes) {
		if c.columnSet.hasForeignKeys() {
			effects = append(effects, c.foreignValues())
		}
	}
	if err := foldEffects(ctx, tx, effects); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values, s.keys = spill.NewMap(8*listMemory), map[string]bool{}
	}
	for _, ofChange := range effects {
		for _, e := range ofChange {
			givesUpSame := func(other effect) bool { return other.action == order.GiveUp && other.id == e.id }
			givesParentNewValue := e.action == order.Take && !slices.ContainsFunc(ofChange, givesUpSame)
			if e.action == order.Refer || givesParentNewValue {
				s.values.Put(e.id, 1)
				s.keys[e.constraint.ID] = true
			}
		}
	}
	return tables.WithCause(tables.Fatal, s.values.Err())
}

// foreignValues returns the effects that a change has as a parent. It adds a Refer for
// every value that its row refers to, even one that the change leaves as it is.
func (c *change) foreignValues() []effect {
	effects := slices.DeleteFunc(c.effects(), func(e effect) bool { return e.constraint.Kind != tables.ParentEnd })
	after := c.after()
	for _, constraint := range c.columnSet.constraints {
		if value := c.table.ValueIn(after, constraint); value != "" && constraint.Kind == tables.ChildEnd {
			effects = append(effects, effect{action: order.Refer, constraint: constraint, value: value})
		}
	}
	return effects
}

func (s *claims) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values != nil {
		s.values.Close()
	}
	s.values, s.keys = nil, nil
}

func (s *claims) has(e effect) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.keys[e.constraint.ID] {
		return false, nil
	}
	_, claimed := s.values.Get(e.id)
	return claimed, tables.WithCause(tables.Fatal, s.values.Err())
}

// anyBelow reports whether there is a claim on a key that refers to a table or to its descendants.
func (s *claims) anyBelow(table tables.Name, relations *tables.Relations) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, parent := range append(relations.Descendants(table), table) {
		if slices.ContainsFunc(relations.To[parent], func(key *tables.ForeignKey) bool { return s.keys[key.String()] }) {
			return true
		}
	}
	return false
}

// A cascadeWalk follows the cascade of one change from table to table, in search of a claim.
type cascadeWalk struct {
	tx      tables.Tx // of the mode Reading, during which the catalog may still ask the store
	catalog *schemas.Catalog
	claims  *claims
	change  *change
	seen    map[spill.Hash]bool
}

// follow takes one step of the cascade. The effects are values of one foreign key that parent rows give up,
// by being deleted or updated as op says. It stops the change if any child has one of those values
// that is claimed. Otherwise it goes on to the children's own children.
func (w *cascadeWalk) follow(ctx context.Context, op wire.Op, effects []effect) error {
	effects = slices.DeleteFunc(effects, func(e effect) bool { return w.seen[e.id] })
	if len(effects) == 0 || w.change.isStopped() {
		return nil
	}
	key := effects[0].constraint
	var values, claimed []tables.Key
	for _, e := range effects {
		w.seen[e.id] = true
		values = append(values, e.value)
		if has, err := w.claims.has(e); err != nil {
			return err
		} else if has {
			claimed = append(claimed, e.value)
		}
	}
	rule := key.ForeignKey.RuleFor(op)
	if rule.Restricts() {
		return nil
	}
	children, err := w.tx.Count(ctx, key.Referrers, claimed)
	if err != nil {
		return err
	} else if slices.ContainsFunc(children, func(count int64) bool { return count > 0 }) {
		w.change.stop(referenced, fmt.Errorf("not cascaded: it would reach rows of %s (%s) whose value another record refers to, or gives to a parent; "+
			"delete or move the rows that no record names", key.Referrers.Table, tables.NameList(key.Referrers.Columns)))
		return nil
	}
	overwritesChildren := rule != tables.Cascade && rule != "" // as SET NULL does, even when the parent is deleted
	if overwritesChildren {
		op = wire.Update
	}
	return w.descend(ctx, op, key.Referrers, values)
}

// descend follows each foreign key that refers to the children with these values. op is what the cascade does to those children.
func (w *cascadeWalk) descend(ctx context.Context, op wire.Op, children tables.Place, values []tables.Key) error {
	if !w.claims.anyBelow(children.Table, w.catalog.Relations()) {
		return nil
	}
	table, err := w.catalog.Table(ctx, children.Table)
	if err != nil {
		return err
	}
	for _, key := range table.Constraints {
		isInKey := func(c *tables.Column) bool { return slices.Contains(key.Columns, table.Column(c.Name)) }
		losesValue := op == wire.Delete || slices.ContainsFunc(children.Columns, isInKey)
		if key.Kind != tables.ParentEnd || !losesValue {
			continue
		}
		lost, err := w.tx.Distinct(ctx, key.Columns, children, values)
		if err != nil {
			return err
		}
		effects := [][]effect{nil}
		for _, value := range lost {
			effects[0] = append(effects[0], effect{action: order.GiveUp, constraint: key, value: value})
		}
		if err := foldEffects(ctx, w.tx, effects); err != nil {
			return err
		}
		if err := w.follow(ctx, op, effects[0]); err != nil {
			return err
		}
	}
	return nil
}

// stopIfClaimed stops the change if its cascade would reach a claimed value.
// The change must be located, and the effects are its own, with their ids.
func (w *cascadeWalk) stopIfClaimed(ctx context.Context, effects []effect) error {
	for _, e := range effects {
		respells := func(other effect) bool {
			return other.action == order.Take && other.id == e.id && other.value != e.value
		}
		if !e.givesUpReferencedValue() {
			continue
		}
		// If 'abc' becomes 'ABC' and the children follow, they still have an equal value.
		childrenKeepValue := e.constraint.ForeignKey.OnUpdate == tables.Cascade && slices.ContainsFunc(effects, respells)
		if childrenKeepValue {
			continue
		}
		if err := w.follow(ctx, w.change.op, []effect{e}); err != nil {
			return err
		}
	}
	return nil
}
