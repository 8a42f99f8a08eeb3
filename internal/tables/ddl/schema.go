package ddl

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// Table returns enough of the schema to write rows for a table that isn't there yet.
func (d *Definition) Table(database string) *tables.Table {
	t := &tables.Table{Name: tables.Name{Database: database, Table: d.name}}
	var indexes [][]string
	for _, item := range d.items {
		unique := item.find("PRIMARY", "KEY") >= 0 || item.find("UNIQUE") >= 0
		if isColumn(item) {
			t.Columns = append(t.Columns, column(item))
		}
		if unique && isColumn(item) {
			indexes = append(indexes, []string{tables.Unquote(item[0].text)})
		} else if unique {
			indexes = append(indexes, item.names())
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

func column(item tokens) *tables.Column {
	c := tables.NewColumn(tables.Unquote(item[0].text), strings.TrimSpace(item[1:typeEnd(item)].String()), "")
	c.Nullable, c.Generated, c.Stamped = item.find("NOT", "NULL") < 0, item.find("AS") >= 0, item.find("ON", "UPDATE") >= 0
	return c
}

// ForeignKeys returns those that the table would have in a database.
func (d *Definition) ForeignKeys(database string) []*tables.ForeignKey {
	var keys []*tables.ForeignKey
	for _, item := range d.items {
		at := item.find("REFERENCES")
		if at < 0 || isColumn(item) {
			continue
		}
		key := &tables.ForeignKey{
			Child:        tables.Name{Database: database, Table: d.name},
			Parent:       tables.Name{Database: database, Table: tables.Unquote(item.at(at + 1).text)},
			ChildColumns: item.names(), ParentColumns: item[at:].names(),
		}
		if item.at(at + 2).is(".") {
			key.Parent = tables.Name{Database: key.Parent.Table, Table: tables.Unquote(item.at(at + 3).text)}
		}
		if len(key.ChildColumns) > 0 && len(key.ChildColumns) == len(key.ParentColumns) {
			keys = append(keys, key)
		}
	}
	return keys
}

// names returns the first word of each item in the first parentheses.
func (list tokens) names() []string {
	open := list.find("(")
	if open < 0 {
		return nil
	}
	var names []string
	for i, end := open+1, list.after(open)-1; i < end; i = list.after(i) {
		if i == open+1 || list[i-1].is(",") {
			names = append(names, tables.Unquote(list[i].text))
		}
	}
	return names
}
