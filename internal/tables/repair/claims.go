package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
	"syncpipe/internal/wire"
)

// claims are the values of foreign keys that the records of a run rely on: those
// that their rows refer to, and those that they give to a parent. The children
// with such a value are meant to keep it, so no cascade may reach them.
type claims struct {
	mu sync.Mutex
	// values has the ids of effects. It lasts as long as the process.
	values *spill.Map
	// keys has the IDs of the foreign keys with any claim.
	keys map[string]bool
}

// note takes the changes of a batch, made or not.
func (s *claims) note(ctx context.Context, tx tables.Tx, changes []*change) error {
	var effects [][]effect
	for _, c := range withoutDeletes(changes) {
		if c.shape.hasForeignKeys() {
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
			if e.action == order.Refer || e.action == order.Take && !slices.ContainsFunc(ofChange, givesUpSame) {
				s.values.Put(e.id, 1)
				s.keys[e.constraint.ID] = true
			}
		}
	}
	return tables.WithCause(tables.Fatal, s.values.Err())
}

// foreignValues returns a change's effects as a parent, and a Refer for all that its row refers to, anew or not.
func (c *change) foreignValues() []effect {
	effects := slices.DeleteFunc(c.effects(), func(e effect) bool { return e.constraint.Kind != tables.ParentEnd })
	after := c.after()
	for _, constraint := range c.shape.constraints {
		if value := c.table.ValueIn(after, constraint); value != "" && constraint.Kind == tables.ChildEnd {
			effects = append(effects, effect{action: order.Refer, constraint: constraint, value: value})
		}
	}
	return effects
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
	tx      tables.Tx // only reads, so the catalog may ask the store meanwhile
	catalog *catalog
	claims  *claims
	change  *change
	seen    map[spill.Hash]bool
}

// follow stops the change if children have one of some values of a foreign key, and that is claimed.
// op is what happens to the parents, and the effects are their giving up the values.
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
	if rule != tables.Cascade && rule != "" { // SET NULL updates the children of a deleted row
		op = wire.Update
	}
	return w.descend(ctx, op, key.Referrers, values)
}

// descend goes on to the keys that refer to some children, which op deletes or updates.
func (w *cascadeWalk) descend(ctx context.Context, op wire.Op, children tables.Place, values []tables.Key) error {
	if !w.claims.anyBelow(children.Table, w.catalog.relations) {
		return nil
	}
	table, err := w.catalog.table(ctx, children.Table)
	if err != nil {
		return err
	}
	for _, key := range table.Constraints {
		isUpdated := func(c *tables.Column) bool { return slices.Contains(key.Columns, table.Column(c.Name)) }
		if key.Kind != tables.ParentEnd || op != wire.Delete && !slices.ContainsFunc(children.Columns, isUpdated) {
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

// stopIfClaimed takes a located change and its folded effects.
func (w *cascadeWalk) stopIfClaimed(ctx context.Context, effects []effect) error {
	for _, e := range effects {
		// Children that follow a new spelling still have the same value.
		respells := func(other effect) bool {
			return other.action == order.Take && other.id == e.id && other.value != e.value
		}
		if !e.givesUpReferencedValue() || e.constraint.ForeignKey.OnUpdate == tables.Cascade && slices.ContainsFunc(effects, respells) {
			continue
		}
		if err := w.follow(ctx, w.change.op, []effect{e}); err != nil {
			return err
		}
	}
	return nil
}
