package repair

import (
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A shape is the columns that some records of one table name.
type shape struct {
	keyColumns []*tables.Column
	written    []*tables.Column
	// from is the place of each written column's value in a record's row, or -1.
	from []int
	// generated are the watched columns that the server computes and the records have a value for, at generatedFrom.
	generated     []*tables.Column
	generatedFrom []int
	// keyInRow is like from, for each column of the key.
	keyInRow []int
	// constraints are those that could stop such a record.
	constraints []*tables.Constraint
}

func newShape(t *tables.LinkedTable, row wire.Row) (*shape, error) {
	key, badKey := columnsOf(t.Table, row.Key)
	carried, badRow := columnsOf(t.Table, row.Row)
	switch {
	case badRow != nil:
		return nil, badRow
	case badKey != nil:
		return nil, badKey
	case len(key) == 0:
		return nil, errors.New(`the record has no "key"`)
	case !t.Enforces(key):
		return nil, fmt.Errorf("no unique index of %s enforces the key (%s), so it could name several rows", t.Name, tables.NameList(key))
	}
	s := &shape{keyColumns: key}
	for _, column := range key {
		s.keyInRow = append(s.keyInRow, slices.Index(carried, column))
	}
	for _, column := range t.Columns {
		at := slices.Index(carried, column)
		if !column.Generated && (at >= 0 || slices.Contains(key, column)) {
			s.written, s.from = append(s.written, column), append(s.from, at)
		} else if at >= 0 && slices.Contains(t.Watched, column) {
			s.generated, s.generatedFrom = append(s.generated, column), append(s.generatedFrom, at)
		}
	}
	// Looking a row up settles whether its key is free, unless a collation takes other spellings as equal.
	isText := func(c *tables.Column) bool { return c.Class == tables.Text }
	for _, constraint := range t.Constraints {
		isKey := constraint.Kind == tables.UniqueIndex && tables.Subset(key, constraint.Columns) && tables.Subset(constraint.Columns, key)
		if !isKey || constraint.Holders.Prefixes != nil || slices.ContainsFunc(key, isText) {
			s.constraints = append(s.constraints, constraint)
		}
	}
	return s, nil
}

type noColumnError struct {
	table  tables.Name
	column string
}

func (e noColumnError) Error() string {
	return fmt.Sprintf("the target's %s has no column %s", e.table, tables.Quote(e.column))
}

func columnsOf(t *tables.Table, fields wire.Fields) ([]*tables.Column, error) {
	var columns []*tables.Column
	for _, f := range fields {
		column := t.Column(f.Name)
		if column == nil {
			return nil, noColumnError{t.Name, f.Name}
		} else if slices.Contains(columns, column) {
			return nil, fmt.Errorf("the record names the column %s twice", column.Quoted())
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// hasOnlyKey reports that an update would have nothing to set.
func (s *shape) hasOnlyKey() bool { return tables.Subset(s.written, s.keyColumns) }

func (s *shape) hasForeignKeys() bool {
	return slices.ContainsFunc(s.constraints, func(c *tables.Constraint) bool { return c.ForeignKey != nil })
}

// packKey checks a record's key, and spells it as the server would.
func (s *shape) packKey(key wire.Fields) (tables.Key, error) {
	var room [64]byte
	packed := room[:0]
	for i, column := range s.keyColumns {
		if key[i].Form == wire.Null {
			return "", fmt.Errorf("the key's %s is null, which names no one row", column.Quoted())
		} else if column.Numeric() && !isPlainInteger(key[i].Text) && !numberPattern.MatchString(key[i].Text) {
			return "", fmt.Errorf("the key's %s is not a number", column.Quoted())
		}
		packed = tables.AppendPacked(packed, spell(column, key[i].Value))
	}
	return tables.Key(packed), nil
}
