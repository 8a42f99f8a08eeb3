package repair

import (
	"cmp"
	"iter"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const (
	// rowsPerCase is small because each row walks a CASE from its start.
	rowsPerCase = 64
	// rowsPerInsert bounds the memory that narrow rows take as arguments.
	rowsPerInsert = 1000
)

// groups sorts changes into those of one shape that all delete, or all don't. First come
// the deletes, which free unique values, children first; then the others, parents first.
func groups(changes []*change) [][]*change {
	type kind struct {
		shape   *shape
		deletes bool
	}
	var all [][]*change
	places := map[kind]int{}
	for _, c := range changes {
		k := kind{c.shape, c.op == wire.Delete}
		at, ok := places[k]
		if !ok {
			at = len(all)
			places[k] = at
			all = append(all, nil)
		}
		all[at] = append(all[at], c)
	}
	rank := func(c *change) int {
		if c.op == wire.Delete {
			return -1 - c.table.Depth
		}
		return c.table.Depth
	}
	slices.SortStableFunc(all, func(a, b []*change) int { return cmp.Compare(rank(a[0]), rank(b[0])) })
	return all
}

// arrange sorts located changes by level. Within a level it keeps each group
// together, with the updates first, for they may free unique values.
func arrange(changes []*change) []*change {
	arranged := make([]*change, 0, len(changes))
	for _, group := range groups(changes) {
		updates, others := partition(group, func(c *change) bool { return c.statementOp() == wire.Update })
		single, joint := partition(updates, (*change).needsOwnStatement)
		arranged = append(append(append(arranged, single...), joint...), others...)
	}
	slices.SortStableFunc(arranged, func(a, b *change) int { return cmp.Compare(a.placement.level, b.placement.level) })
	return arranged
}

func (c *change) needsOwnStatement() bool {
	return c.statementOp() == wire.Update && (c.alone || c.renames)
}

// statements cuts located changes, in their order, into those that can share a statement.
func statements(changes []*change, room int) iter.Seq[[]*change] {
	return func(yield func([]*change) bool) {
		for len(changes) > 0 {
			n := 1
			for n < len(changes) && canShareStatement(changes[0], changes[n]) {
				n++
			}
			most, size := limitsOf(changes[0])
			for chunk := range tables.Chunks(changes[:n], most, room, size) {
				if !yield(chunk) {
					return
				}
			}
			changes = changes[n:]
		}
	}
}

func canShareStatement(a, b *change) bool {
	return a.shape == b.shape && a.statementOp() == b.statementOp() && !a.needsOwnStatement() && !b.needsOwnStatement()
}

// limitsOf returns how many changes like this one fit in a statement, and how to size each.
func limitsOf(c *change) (most int, size func(*change) int) {
	switch {
	case c.statementOp() == wire.Create:
		return rowsPerInsert, insertSize
	case c.statementOp() == wire.Update:
		return rowsPerCase, updateSize
	case c.table.RefersToItself():
		return rowsPerCase, func(c *change) int { return 2 * keySize(c) }
	}
	return tables.KeysPerQuery, keySize
}

func insertSize(c *change) int { return c.valuesSize }

func keySize(c *change) int {
	columns := len(c.shape.keyColumns)
	return c.key.Size(columns) + c.oldKey.Size(columns)
}

// updateSize counts the key for each column's CASE, the WHERE and the ORDER BY.
func updateSize(c *change) int {
	return c.valuesSize + (len(c.shape.written)+2)*c.presentKey().Size(len(c.shape.keyColumns))
}

// editOf describes the statement that some changes share.
func editOf(changes []*change) tables.Edit {
	first := changes[0]
	edit := tables.Edit{
		Op: first.statementOp(), Table: first.table, KeyColumns: first.shape.keyColumns, Columns: first.shape.written,
		Generated: first.shape.generated, Rows: make([]tables.RowEdit, len(changes)),
	}
	for i, c := range changes {
		edit.Rows[i] = tables.RowEdit{Key: c.presentKey(), NewKey: c.key, Values: c.values, Generated: c.generated, Before: c.before}
	}
	switch edit.Op {
	case wire.Delete:
		edit.Ordered = first.table.RefersToItself()
	case wire.Update:
		moving, _ := partition(changes, func(c *change) bool { return len(c.effects()) > 0 })
		edit.Ordered = len(moving) > 1
	default:
	}
	return edit
}
