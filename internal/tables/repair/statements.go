package repair

import (
	"cmp"
	"iter"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const (
	// rowsPerCase bounds a statement that picks its rows with a CASE. It is small, because the server searches the CASE for each row.
	rowsPerCase = 64
	// rowsPerInsert bounds the memory for a statement's arguments, when rows are so narrow that very many would fit.
	rowsPerInsert = 1000
)

// groups splits changes by columnSet, and into deletes and other changes. The groups of deletes come first,
// since they free unique values, with children before parents. The others follow, with parents before children.
func groups(changes []*change) [][]*change {
	type kind struct {
		columnSet *columnSet
		deletes   bool
	}
	var all [][]*change
	positions := map[kind]int{}
	kindOf := func(c *change) kind { return kind{c.columnSet, c.op == wire.Delete} }
	if len(changes) > 0 && !slices.ContainsFunc(changes, func(c *change) bool { return kindOf(c) != kindOf(changes[0]) }) {
		return [][]*change{slices.Clone(changes)}
	}
	for _, c := range changes {
		k := kindOf(c)
		at, ok := positions[k]
		if !ok {
			at = len(all)
			positions[k] = at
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

// arrange sorts located changes by their level in the order (see order.Placement). Within a level it keeps
// each group together, with the updates first, because they may free unique values.
func arrange(changes []*change) []*change {
	arranged := make([]*change, 0, len(changes))
	for _, group := range groups(changes) {
		updates, others := partition(group, func(c *change) bool { return c.statementOp() == wire.Update })
		single, joint := partition(updates, (*change).needsOwnStatement)
		arranged = append(append(append(arranged, single...), joint...), others...)
	}
	slices.SortStableFunc(arranged, func(a, b *change) int { return cmp.Compare(a.placement.Level, b.placement.Level) })
	return arranged
}

func (c *change) needsOwnStatement() bool {
	return c.statementOp() == wire.Update && (c.ownUpdate || c.renames)
}

// statements cuts located changes, without reordering them, into runs that each make one statement.
func statements(changes []*change, maxBytes int) iter.Seq[[]*change] {
	return func(yield func([]*change) bool) {
		for len(changes) > 0 {
			n := 1
			for n < len(changes) && canShareStatement(changes[0], changes[n]) {
				n++
			}
			most, size := limitsOf(changes[0])
			for chunk := range tables.Chunks(changes[:n], most, maxBytes, size) {
				if !yield(chunk) {
					return
				}
			}
			changes = changes[n:]
		}
	}
}

func canShareStatement(a, b *change) bool {
	return a.columnSet == b.columnSet && a.statementOp() == b.statementOp() && !a.needsOwnStatement() && !b.needsOwnStatement()
}

// limitsOf returns how many changes like this one fit in a statement, and how to size each.
func limitsOf(c *change) (most int, size func(*change) int) {
	switch {
	case c.isKeyless():
		return keylessLimits(c)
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
	columns := len(c.columnSet.keyColumns)
	return c.key.Size(columns) + c.oldKey.Size(columns)
}

// updateSize counts the key several times: in each column's CASE, in the WHERE and in the ORDER BY.
func updateSize(c *change) int {
	return c.valuesSize + (len(c.columnSet.written)+2)*c.presentKey().Size(len(c.columnSet.keyColumns))
}

// editOf describes the statement that some changes share.
func editOf(changes []*change) tables.Edit {
	first := changes[0]
	edit := tables.Edit{
		Op: first.statementOp(), Table: first.table, KeyColumns: first.columnSet.keyColumns, Columns: first.columnSet.written,
		Compared: first.columnSet.compared, ComparedIsGuess: first.columnSet.comparedIsGuess,
		Generated: first.columnSet.generated, Rows: make([]tables.RowEdit, len(changes)),
	}
	for i, c := range changes {
		edit.Rows[i] = tables.RowEdit{Key: c.presentKey(), NewKey: c.key, Values: c.values, Generated: c.generated, Before: c.before}
		if c.isKeyless() {
			edit.Rows[i].Removals = c.copies.removals
		}
	}
	switch edit.Op {
	case wire.Delete:
		edit.Ordered = first.table.RefersToItself()
	case wire.Update:
		withEffects := filter(changes, func(c *change) bool { return len(c.effects()) > 0 })
		edit.Ordered = len(withEffects) > 1 // one row may take a value that another gives up
	default:
	}
	return edit
}
