package tables

import (
	"context"
	"slices"
	"strings"
)

// A Table is a table as one server has it.
type Table struct {
	Name    Name
	Columns []*Column
	// Unique holds the columns of each unique index, the primary key first.
	Unique [][]*Column
	// Transactional says that the engine can roll back. Only a repair asks.
	Transactional bool
}

const (
	errUnknownDatabase = 1049
	errNoSuchTable     = 1146
)

// Table returns a table's schema, or nil if there is no such table. It asks
// with SHOW, for information_schema doesn't tell "missing" from "not allowed".
func (s *Server) Table(ctx context.Context, name Name) (*Table, error) {
	columns, err := s.Strings(ctx, SQL("SHOW FULL COLUMNS FROM ", name.SQL()))
	if n := ErrorNumber(err); n == errNoSuchTable || n == errUnknownDatabase {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t := &Table{Name: name}
	for _, row := range columns { // Field, Type, Collation, Null, Key, Default, Extra
		c, extra := NewColumn(row[0], row[1], row[2]), strings.ToUpper(row[6])
		c.Nullable, c.Stamped = row[3] == "YES", strings.Contains(extra, "ON UPDATE")
		c.Generated = strings.Contains(extra, " GENERATED") // unlike DEFAULT_GENERATED
		t.Columns = append(t.Columns, c)
	}
	parts, err := s.Strings(ctx, SQL("SHOW INDEX FROM ", name.SQL()))
	if err != nil {
		return nil, err
	}
	for _, row := range parts { // Table, Non_unique, Key_name, Seq_in_index, Column_name
		if row[1] != "0" {
			continue
		}
		if row[3] == "1" {
			t.Unique = append(t.Unique, nil)
		}
		t.Unique[len(t.Unique)-1] = append(t.Unique[len(t.Unique)-1], t.Column(row[4]))
	}
	// An index on an expression has a part that is no column.
	t.Unique = slices.DeleteFunc(t.Unique, func(index []*Column) bool { return slices.Contains(index, nil) })
	return t, nil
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
