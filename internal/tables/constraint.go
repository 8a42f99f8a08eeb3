package tables

import (
	"fmt"
	"slices"
)

// A Place is some columns of a table.
type Place struct {
	Table   Name
	Columns []*Column
	// Prefixes is nil unless the place is an index on the start of a column.
	Prefixes Prefixes
}

// Prefixes has, for each column of an index, how many characters or bytes it covers, or 0 for all.
type Prefixes []int

func (p Place) String() string {
	return fmt.Sprintf("%s (%s) %d", p.Table.Quoted(), NameList(p.Columns), p.Prefixes)
}

// A ConstraintKind says what a constraint asks of a table's rows.
type ConstraintKind int

// A foreign key is a constraint on both of its tables.
const (
	UniqueIndex ConstraintKind = iota
	ParentEnd
	ChildEnd
)

// A Constraint is a unique index, or one end of a foreign key.
type Constraint struct {
	Kind ConstraintKind
	// ID is the same at both ends of a foreign key.
	ID string
	// Columns are those at this end.
	Columns []*Column
	// Holders is where the values are: in the index, or in the parent's columns.
	Holders Place
	// Referrers is the child's columns. A unique index has neither this nor ForeignKey.
	Referrers  Place
	ForeignKey *ForeignKey
}

// HasGeneratedColumn reports whether a write may change the constraint's value without setting its columns.
func (c *Constraint) HasGeneratedColumn() bool {
	return slices.ContainsFunc(c.Columns, func(column *Column) bool { return column.Generated })
}

// A LinkedTable is a table with the constraints that tie its rows to others.
type LinkedTable struct {
	*Table
	// ID is the name as the server folds it.
	ID Name
	// Depth is as Relations gives it.
	Depth       int
	Constraints []*Constraint
	// Watched are the columns of all the constraints.
	Watched []*Column
}

// LinkTable finds a table's constraints.
func LinkTable(table *Table, id Name, relations *Relations) (*LinkedTable, error) {
	t := &LinkedTable{Table: table, ID: id, Depth: relations.Depth(id)}
	for i, index := range table.Unique {
		place := Place{Table: id, Columns: index, Prefixes: table.Prefixes[i]}
		t.add(&Constraint{Kind: UniqueIndex, ID: place.String(), Columns: index, Holders: place})
	}
	for _, key := range relations.From[id] {
		if err := t.addForeignKey(key, ChildEnd, key.ChildColumns); err != nil {
			return nil, err
		}
	}
	for _, key := range relations.To[id] {
		if err := t.addForeignKey(key, ParentEnd, key.ParentColumns); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *LinkedTable) addForeignKey(key *ForeignKey, end ConstraintKind, names []string) error {
	var columns []*Column
	for _, name := range names {
		column := t.Column(name)
		if column == nil {
			return fmt.Errorf("a foreign key from %s to %s names the column %s, which %s lacks", key.Child, key.Parent, name, t.Name)
		}
		columns = append(columns, column)
	}
	// The columns at the other end must match these in type, so that table need not be read.
	t.add(&Constraint{
		Kind: end, ID: key.String(), Columns: columns, ForeignKey: key,
		Holders:   Place{Table: key.Parent, Columns: renamed(columns, key.ParentColumns)},
		Referrers: Place{Table: key.Child, Columns: renamed(columns, key.ChildColumns)},
	})
	return nil
}

func renamed(columns []*Column, names []string) []*Column {
	copies := make([]*Column, len(columns))
	for i, column := range columns {
		clone := *column
		clone.Name = names[i]
		copies[i] = &clone
	}
	return copies
}

func (t *LinkedTable) add(constraint *Constraint) {
	t.Constraints = append(t.Constraints, constraint)
	for _, column := range constraint.Columns {
		if !slices.Contains(t.Watched, column) {
			t.Watched = append(t.Watched, column)
		}
	}
}

// IsReferenced reports whether a foreign key refers to the table.
func (t *LinkedTable) IsReferenced() bool {
	return slices.ContainsFunc(t.Constraints, func(c *Constraint) bool { return c.Kind == ParentEnd })
}

// Knows reports whether a foreign key is among the table's constraints.
func (t *LinkedTable) Knows(key *ForeignKey) bool {
	id := key.String()
	return slices.ContainsFunc(t.Constraints, func(c *Constraint) bool { return c.ID == id })
}

// RefersToItself reports whether a row may be the parent of another in the same table.
func (t *LinkedTable) RefersToItself() bool {
	return slices.ContainsFunc(t.Constraints, func(c *Constraint) bool { return c.Kind == ChildEnd && c.Holders.Table == t.ID })
}
