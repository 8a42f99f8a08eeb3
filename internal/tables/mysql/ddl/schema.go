package ddl

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// Table returns enough of the schema to write rows for a table that isn't there yet.
func (d *Definition) Table(database string) *tables.Table {
	t := &tables.Table{Name: tables.Name{Database: database, Table: d.name}, Transactional: true}
	var indexes [][]string
	for _, item := range d.items {
		unique := item.Find("PRIMARY", "KEY") >= 0 || item.Find("UNIQUE") >= 0
		if isColumn(item) {
			t.Columns = append(t.Columns, d.column(item))
		}
		if unique && isColumn(item) {
			indexes = append(indexes, []string{item[0].Name()})
		} else if unique {
			indexes = append(indexes, namesIn(item))
		}
	}
	for _, names := range indexes {
		var index []*tables.Column
		for _, name := range names {
			index = append(index, t.Column(name))
		}
		if len(index) > 0 && !slices.Contains(index, nil) { // else it is on an expression
			t.Unique = append(t.Unique, index)
		}
	}
	return t
}

func (d *Definition) column(item sqltext.Tokens) *tables.Column {
	collation, named := namedCollation(item)
	if !named {
		collation, _ = namedCollation(d.options)
	}
	c := tables.NewColumn(item[0].Name(), strings.TrimSpace(item[1:typeEnd(item)].String()), collation)
	c.Nullable = item.Find("NOT", "NULL") < 0
	c.Generated = item.Find("AS") >= 0
	c.Stamped = item.Find("ON", "UPDATE") >= 0
	return c
}

// ForeignKeys returns those that the table would have in a database.
func (d *Definition) ForeignKeys(database string) []*tables.ForeignKey {
	var keys []*tables.ForeignKey
	for _, item := range d.items {
		at := item.Find("REFERENCES")
		if at < 0 || isColumn(item) {
			continue
		}
		key := &tables.ForeignKey{
			Child:        tables.Name{Database: database, Table: d.name},
			Parent:       tables.Name{Database: database, Table: item.At(at + 1).Name()},
			ChildColumns: namesIn(item), ParentColumns: namesIn(item[at:]),
		}
		if item.At(at + 2).Is(".") {
			key.Parent = tables.Name{Database: key.Parent.Table, Table: item.At(at + 3).Name()}
		}
		if len(key.ChildColumns) > 0 && len(key.ChildColumns) == len(key.ParentColumns) {
			keys = append(keys, key)
		}
	}
	return keys
}

// namesIn returns the first word of each item in the first parentheses.
func namesIn(list sqltext.Tokens) []string {
	open := list.Find("(")
	if open < 0 {
		return nil
	}
	var names []string
	for i, end := open+1, list.After(open)-1; i < end; i = list.After(i) {
		if i == open+1 || list[i-1].Is(",") {
			names = append(names, list[i].Name())
		}
	}
	return names
}
