package repair

import (
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/fit"
	"syncpipe/internal/wire"
)

// A columnSet is the columns that a record names, checked against its table. Records that name the same ones share it.
type columnSet struct {
	keyColumns []*tables.Column
	// written are the columns that a statement sets: all that the record names, except generated ones.
	written []*tables.Column
	// compared are those of written that the record doesn't list as not compared.
	compared []*tables.Column
	// comparedIsGuess says that the record doesn't tell which columns were compared.
	comparedIsGuess bool
	// generated are the generated columns that the record has a value for, if an index or a foreign key covers them.
	generated []*tables.Column
	// These say where each column of the three lists is among the fields of the record's "row", or -1 if it isn't.
	keyInRow, writtenInRow, generatedInRow []int
	// constraints are the unique indexes and foreign keys that could stop such a record.
	constraints []*tables.Constraint
}

func newColumnSet(t *tables.LinkedTable, row wire.Row) (*columnSet, error) {
	key, badKey := columnsOf(t.Table, row.Key)
	inRow, badRow := columnsOf(t.Table, row.Row)
	switch {
	case badRow != nil:
		return nil, badRow
	case badKey != nil:
		return nil, badKey
	case len(key) == 0 && len(inRow) == 0:
		return nil, errors.New(`the record has no "key"`)
	case len(key) > 0 && !t.Enforces(key):
		return nil, fmt.Errorf("no unique index of %s enforces the key (%s), so it could name several rows", t.Name, tables.NameList(key))
	}
	s := &columnSet{keyColumns: key, comparedIsGuess: !row.SaysWhatWasCompared()}
	for _, column := range key {
		s.keyInRow = append(s.keyInRow, slices.Index(inRow, column))
	}
	for _, column := range t.Columns {
		at := slices.Index(inRow, column)
		isNamed := at >= 0 || slices.Contains(key, column)
		if isNamed && !column.Generated {
			s.written, s.writtenInRow = append(s.written, column), append(s.writtenInRow, at)
		} else if at >= 0 && slices.Contains(t.Watched, column) {
			s.generated, s.generatedInRow = append(s.generated, column), append(s.generatedInRow, at)
		}
	}
	s.compared = slices.DeleteFunc(slices.Clone(s.written), func(column *tables.Column) bool {
		return slices.ContainsFunc(row.NotCompared, func(name string) bool { return t.Column(name) == column })
	})
	// The index on the key itself needs no check, since looking the row up shows whether its key is free. That
	// fails where different keys can collide: in an index on a prefix, or under a collation.
	isText := func(c *tables.Column) bool { return c.Class == tables.Text }
	for _, constraint := range t.Constraints {
		isKey := constraint.Kind == tables.UniqueIndex && tables.Subset(key, constraint.Columns) && tables.Subset(constraint.Columns, key)
		differentKeysMayCollide := constraint.Holders.Prefixes != nil || slices.ContainsFunc(key, isText)
		if !isKey || differentKeysMayCollide {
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

// hasOnlyKey reports whether an update would have nothing to set.
func (s *columnSet) hasOnlyKey() bool { return tables.Subset(s.written, s.keyColumns) }

func (s *columnSet) hasForeignKeys() bool {
	return slices.ContainsFunc(s.constraints, func(c *tables.Constraint) bool { return c.ForeignKey != nil })
}

// packKey checks a record's key, and spells it as the server would.
func (s *columnSet) packKey(key wire.Fields) (tables.Key, error) {
	var buffer [64]byte
	packed := buffer[:0]
	for i, column := range s.keyColumns {
		switch {
		case key[i].Form == wire.Null:
			return "", fmt.Errorf("the key's %s is null, which names no one row", column.Quoted())
		case key[i].Form == wire.Encoded:
			return "", fmt.Errorf(`the key's %s has a "charset", which only other columns may`, column.Quoted())
		case column.Numeric() && !fit.IsNumber(key[i].Text):
			return "", fmt.Errorf("the key's %s is not a number", column.Quoted())
		}
		packed = tables.AppendPacked(packed, fit.Spelling(column, key[i].Value))
	}
	return tables.Key(packed), nil
}
