package tables

import (
	"context"
	"slices"
	"strconv"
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
	// Indexes counts the indexes, unique or not.
	Indexes int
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
	t := &Table{Name: name, Prefixes: map[int]Prefixes{}}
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
	for len(parts) > 0 {
		end := 1
		for end < len(parts) && parts[end][indexName] == parts[0][indexName] {
			end++
		}
		t.addIndex(parts[:end])
		parts = parts[end:]
	}
	return t, nil
}

// The fields of a row of SHOW INDEX.
const (
	indexNonUnique = 1
	indexName      = 2
	indexColumn    = 4
	indexSubPart   = 7
)

// addIndex takes the rows of SHOW INDEX for one index.
func (t *Table) addIndex(parts [][]string) {
	t.Indexes++
	columns, lengths := make([]*Column, len(parts)), make(Prefixes, len(parts))
	for i, part := range parts {
		columns[i] = t.Column(part[indexColumn])
		lengths[i], _ = strconv.Atoi(part[indexSubPart]) // NULL for a whole column
	}
	onExpression := slices.Contains(columns, nil)
	if parts[0][indexNonUnique] != "0" || onExpression {
		return
	}
	if slices.Max(lengths) > 0 {
		t.Prefixes[len(t.Unique)] = lengths
	}
	t.Unique = append(t.Unique, columns)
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
