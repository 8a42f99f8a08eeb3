// Package ddl compares the definitions of what holds data, as SHOW CREATE gives them, and carries
// them to another server: tables, sequences and databases. Package stored does so for the rest.
package ddl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// A Definition is one CREATE TABLE that makes an empty table and does nothing else.
type Definition struct {
	name    string
	items   []sqltext.Tokens // columns, indexes and constraints
	options sqltext.Tokens
}

// Parse refuses anything but a plain CREATE TABLE.
func Parse(sql string) (*Definition, error) {
	d, err := Read(sql)
	if err == nil {
		err = errors.Join(refuseQuery(slices.Concat(slices.Concat(d.items...), d.options)), refuseOutside(d.options))
	}
	if err != nil {
		return nil, fmt.Errorf("the definition is not one plain CREATE TABLE: %w", err)
	}
	return d, nil
}

// Read takes a definition that is only to be compared, and so may be one that Parse refuses.
func Read(sql string) (*Definition, error) {
	list, err := sqltext.Scan(sql)
	if err != nil {
		return nil, err
	}
	list = list.Without("IF", "NOT", "EXISTS")
	open := 3 // the parenthesis after CREATE, TABLE and the name
	if list.At(open).Is(".") {
		open += 2 // that name was the database's
	}
	end := list.After(open)
	hasColumns := list.At(open).Is("(") && !list.At(open+1).Is("LIKE") && list.At(end-1).Is(")")
	if list.Find("CREATE", "TABLE") != 0 || !hasColumns {
		return nil, errors.New("it doesn't start with CREATE TABLE, a name and columns")
	}
	return &Definition{name: list[open-1].Name(), items: list[open+1 : end-1].Split(), options: list[end:]}, nil
}

// numberPrefix is there because the server reads 1e1SELECT as two tokens.
var numberPrefix = regexp.MustCompile(`^\d*(?:[eE]\d+)?`)

// refuseQuery refuses a definition that brings rows with it.
func refuseQuery(list sqltext.Tokens) error {
	for i, t := range list {
		t.Text = numberPrefix.ReplaceAllString(t.Text, "")
		boundsPartition := list.At(i+1).Is("LESS", "IN") // VALUES LESS THAN, VALUES IN
		listsRows := t.Is("VALUES") && !boundsPartition
		if t.Is("SELECT", "TABLE") || listsRows {
			return fmt.Errorf("it has %s, which would fill the table", t.Text)
		}
	}
	return nil
}

// refuseOutside refuses options by which rows would be written somewhere else.
func refuseOutside(options sqltext.Tokens) error {
	for i, t := range options {
		engine := options.At(i + 1)
		if engine.Is("=") {
			engine = options.At(i + 2)
		}
		engine.Text = strings.Trim(engine.Text, "`'\"")
		if t.Is("DIRECTORY", "CONNECTION", "UNION") {
			return fmt.Errorf("its option %s names a place outside the table", t.Text)
		} else if t.Is("ENGINE") && engine.Is("FEDERATED", "CONNECT", "SPIDER", "MERGE", "MRG_MyISAM", "BLACKHOLE") {
			return fmt.Errorf("its engine %s keeps no rows of its own", engine.Text)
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
		item = unnamed(item)
		parent := item.Find("REFERENCES") + 1
		inOwnDatabase := !item.At(parent + 1).Is(".")
		if parent > 0 && inOwnDatabase && item.At(parent).Name() == d.name {
			item[parent].Rename(name)
		}
		d.items[i] = item
	}
	d.name = name
}

// MoveToDatabase points the references to a database's objects, such as a sequence in a default, at another.
// It reports whether there were any.
func (d *Definition) MoveToDatabase(from, to string) bool {
	before := d.SQL("")
	for _, item := range d.items {
		item.MoveToDatabase(from, to, func(string) bool { return true }) // nothing else is qualified here
	}
	return d.SQL("") != before
}

// unnamed takes the name off a foreign key or a check, so that the server chooses one.
func unnamed(item sqltext.Tokens) sqltext.Tokens {
	if !item.At(0).Is("CONSTRAINT") || !item.At(2).Is("FOREIGN", "CHECK") {
		return item
	}
	rest := slices.Clone(item[2:])
	rest[0].Space = item[0].Space // keeps the line's indent
	return rest
}

// Counter returns the next value of the AUTO_INCREMENT column, or 0 if there is none.
// Unlike information_schema, SHOW CREATE TABLE never answers from MySQL's cache of statistics.
func (d *Definition) Counter() uint64 {
	if !slices.ContainsFunc(d.items, func(item sqltext.Tokens) bool { return item.Find("AUTO_INCREMENT") >= 0 }) {
		return 0
	}
	next, _ := strconv.ParseUint(d.options.ValueAfter("AUTO_INCREMENT"), 10, 64) // a new table has no such option
	return max(next, 1)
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

func isColumn(item sqltext.Tokens) bool {
	return len(item) > 1 && !item[0].Is("PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "VECTOR", "CONSTRAINT", "FOREIGN", "CHECK", "PERIOD")
}

// typeEnd returns the place after a column's type and its length.
func typeEnd(column sqltext.Tokens) int {
	if column.At(2).Is("(") {
		return column.After(2)
	}
	return 2
}
