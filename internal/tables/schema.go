package tables

import (
	"slices"
	"strings"
)

// A Table is a table as one server has it.
type Table struct {
	Name    Name
	Columns []*Column
	// Unique holds the columns of each unique index, the primary key first.
	Unique [][]*Column
	// Prefixes has, by their place in Unique, the indexes that cover only the start of a column.
	Prefixes map[int]Prefixes
	// SortedBy is the primary key, if it is a B-tree on whole columns. That is sure
	// to serve a range of keys, whereas any other index may be hidden from the optimizer.
	SortedBy []*Column
	// Indexes counts the indexes, unique or not.
	Indexes int
	// Transactional says that the engine can roll back. Only a repair asks.
	Transactional bool
	// Triggers is set only for a repair.
	Triggers Triggers
}

// Column returns the column of that name in any letter case, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

// Enforces reports whether an index keeps two rows from sharing these columns' values.
func (t *Table) Enforces(key []*Column) bool {
	return slices.ContainsFunc(t.Unique, func(index []*Column) bool { return Subset(index, key) })
}

// Subset reports whether every column of some is in all.
func Subset(some, all []*Column) bool {
	return !slices.ContainsFunc(some, func(c *Column) bool { return !slices.Contains(all, c) })
}

// AnyNullable reports whether one of the columns may be NULL.
func AnyNullable(columns []*Column) bool {
	return slices.ContainsFunc(columns, func(c *Column) bool { return c.Nullable })
}
