// Package ddl carries a table's definition, as SHOW CREATE TABLE gives it, to another server.
package ddl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// A Definition is one CREATE TABLE that makes an empty table and does nothing else.
type Definition struct {
	name    string
	items   []tokens // columns, indexes and constraints
	options tokens
}

// Parse refuses anything but a plain CREATE TABLE.
func Parse(sql string) (*Definition, error) {
	d, err := parse(sql)
	if err != nil {
		return nil, fmt.Errorf("the definition is not one plain CREATE TABLE: %w", err)
	}
	return d, nil
}

func parse(sql string) (*Definition, error) {
	list, err := tokenize(sql)
	if err != nil {
		return nil, err
	}
	list = list.without("IF", "NOT", "EXISTS")
	open := 3 // the parenthesis after CREATE, TABLE and the name
	if list.at(open).is(".") {
		open += 2 // that name was the database's
	}
	end := list.after(open)
	hasColumns := list.at(open).is("(") && !list.at(open+1).is("LIKE") && list.at(end-1).is(")")
	if list.find("CREATE", "TABLE") != 0 || !hasColumns {
		return nil, errors.New("it doesn't start with CREATE TABLE, a name and columns")
	}
	d := &Definition{name: tables.Unquote(list[open-1].text), options: list[end:]}
	for body := list[open+1 : end-1]; len(body) > 0; {
		comma := body.find(",")
		if comma < 0 {
			comma = len(body)
		}
		d.items = append(d.items, slices.Clone(body[:comma]))
		body = body[min(comma+1, len(body)):]
	}
	return d, errors.Join(refuseQuery(list[2:]), refuseOutside(d.options))
}

// numberPrefix is there because the server reads 1e1SELECT as two tokens.
var numberPrefix = regexp.MustCompile(`^\d*(?:[eE]\d+)?`)

// refuseQuery refuses a definition that brings rows with it.
func refuseQuery(list tokens) error {
	for i, t := range list {
		t.text = numberPrefix.ReplaceAllString(t.text, "")
		boundsPartition := list.at(i+1).is("LESS", "IN") // VALUES LESS THAN, VALUES IN
		listsRows := t.is("VALUES") && !boundsPartition
		if t.is("SELECT", "TABLE") || listsRows {
			return fmt.Errorf("it has %s, which would fill the table", t.text)
		}
	}
	return nil
}

// refuseOutside refuses options by which rows would be written somewhere else.
func refuseOutside(options tokens) error {
	for i, t := range options {
		engine := options.at(i + 1)
		if engine.is("=") {
			engine = options.at(i + 2)
		}
		engine.text = strings.Trim(engine.text, "`'\"")
		if t.is("DIRECTORY", "CONNECTION", "UNION") {
			return fmt.Errorf("its option %s names a place outside the table", t.text)
		} else if t.is("ENGINE") && engine.is("FEDERATED", "CONNECT", "SPIDER", "MERGE", "MRG_MyISAM", "BLACKHOLE") {
			return fmt.Errorf("its engine %s keeps no rows of its own", engine.text)
		}
	}
	return nil
}

// Rename gives the table another name. Its constraints then lose theirs, which
// must be unique in a database, and its references to itself follow it.
func (d *Definition) Rename(name string) {
	if name == d.name {
		return
	}
	for i, item := range d.items {
		if item.at(0).is("CONSTRAINT") && item.at(2).is("FOREIGN", "CHECK") {
			item[2].space = item[0].space // keeps the line's indent
			item = item[2:]
		}
		parent := item.find("REFERENCES") + 1
		inOwnDatabase := !item.at(parent + 1).is(".")
		if parent > 0 && inOwnDatabase && tables.Unquote(item.at(parent).text) == d.name {
			item[parent].text = tables.Quote(name)
		}
		d.items[i] = item
	}
	d.name = name
}

// SQL spells the statement, for the table in a database or, with "", in none.
func (d *Definition) SQL(database string) string {
	name := tables.Quote(d.name)
	if database != "" {
		name = tables.Name{Database: database, Table: d.name}.Quoted()
	}
	items := make([]string, len(d.items))
	for i, item := range d.items {
		items[i] = item.String()
	}
	return "CREATE TABLE " + name + " (" + strings.Join(items, ",") + "\n)" + d.options.String()
}

func isColumn(item tokens) bool {
	return len(item) > 1 && !item[0].is("PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "VECTOR", "CONSTRAINT", "FOREIGN", "CHECK", "PERIOD")
}

// typeEnd returns the place after a column's type and its length.
func typeEnd(column tokens) int {
	if column.at(2).is("(") {
		return column.after(2)
	}
	return 2
}
