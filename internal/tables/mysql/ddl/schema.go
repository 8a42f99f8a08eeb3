package ddl

import (
	"cmp"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// Table returns enough of the schema to write rows for a table that isn't there yet.
func (d *Definition) Table(database string) *tables.Table {
	t := &tables.Table{Name: tables.Name{Database: database, Table: d.name}, Transactional: true}
	var indexes [][]string
	for _, item := range d.items {
		unique := item.find("PRIMARY", "KEY") >= 0 || item.find("UNIQUE") >= 0
		if isColumn(item) {
			t.Columns = append(t.Columns, d.column(item))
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

func (d *Definition) column(item tokens) *tables.Column {
	collation, named := item.collation()
	if !named {
		collation, _ = d.options.collation()
	}
	c := tables.NewColumn(tables.Unquote(item[0].text), strings.TrimSpace(item[1:typeEnd(item)].String()), collation)
	c.Nullable = item.find("NOT", "NULL") < 0
	c.Generated = item.find("AS") >= 0
	c.Stamped = item.find("ON", "UPDATE") >= 0
	return c
}

// defaultCollations are what a definition means where it names only a character set.
var defaultCollations = map[string]string{
	"ascii": "ascii_general_ci", "latin1": "latin1_swedish_ci",
	"utf8": "utf8_general_ci", "utf8mb3": "utf8mb3_general_ci", "utf8mb4": "utf8mb4_general_ci",
}

// collation returns the one that a column or a table's options name, or "" if it isn't known.
func (list tokens) collation() (collation string, named bool) {
	if collation := list.valueAfter("COLLATE"); collation != "" {
		return collation, true
	}
	charset := cmp.Or(list.valueAfter("CHARSET"), list.valueAfter("CHARACTER", "SET"))
	return defaultCollations[charset], charset != ""
}

// valueAfter returns what follows some words and an optional equals sign, in lower case.
func (list tokens) valueAfter(words ...string) string {
	at := list.find(words...)
	if at < 0 {
		return ""
	}
	at += len(words)
	if list.at(at).is("=") {
		at++
	}
	return strings.ToLower(tables.Unquote(list.at(at).text))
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
