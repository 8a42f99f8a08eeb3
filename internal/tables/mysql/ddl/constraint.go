package ddl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/meaning"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// The types of object that this package defines, as records name them.
const (
	TypeDatabase = "database"
	TypeTable    = "table"
	TypeSequence = "sequence"
	TypeCounter  = "counter"

	Index      = "index"
	ForeignKey = "foreign key"
	Check      = "check"
)

// Types lists them.
var Types = []string{TypeDatabase, TypeTable, TypeSequence, TypeCounter, Index, ForeignKey, Check}

// kindOf returns Index, ForeignKey or Check, or "" for any other item of a table.
func kindOf(item sqltext.Tokens) string {
	first := item.At(0)
	if first.Is("CONSTRAINT") {
		first = item.At(2)
	}
	switch {
	case first.Is("PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL"):
		return Index
	case first.Is("VECTOR") && item.At(1).Is("KEY", "INDEX"): // to most servers, the word alone names a column
		return Index
	case first.Is("FOREIGN"):
		return ForeignKey
	case first.Is("CHECK"):
		return Check
	}
	return ""
}

// nameOf returns the name of an index or a constraint, or "" if it has none.
func nameOf(item sqltext.Tokens) string {
	open := item.Find("(")
	switch {
	case item.At(0).Is("PRIMARY"):
		return "PRIMARY"
	case item.At(0).Is("CONSTRAINT"):
		return item.At(1).Name()
	case item.At(open-1).Is("KEY", "INDEX", "UNIQUE", "CHECK"):
		return ""
	}
	return item.At(open - 1).Name()
}

// cutCheck parts a column from its own check, which is nil if it has none.
func cutCheck(column sqltext.Tokens) (rest, check sqltext.Tokens) {
	at := column.Find("CHECK", "(")
	if at < 0 {
		return column, nil
	}
	end := column.After(at + 1)
	return slices.Concat(column[:at], column[end:]), slices.Clone(column[at:end])
}

// A Constraint is an index, a foreign key or a check.
type Constraint struct {
	// Kind is Index, ForeignKey or Check.
	Kind string
	item sqltext.Tokens
}

// Constraints include the columns' own checks, except that by which MariaDB spells JSON.
func (d *Definition) Constraints() []Constraint {
	var all []Constraint
	for _, item := range d.items {
		if isColumn(item) && !isMariaDBJSON(item) {
			_, item = cutCheck(item)
		}
		if kind := kindOf(item); kind != "" {
			all = append(all, Constraint{kind, item})
		}
	}
	return all
}

// Label is the name or, for want of one, that of the first column.
func (c Constraint) Label() string {
	if name := nameOf(c.item); name != "" {
		return name
	}
	return c.item.At(slices.IndexFunc(c.item, func(t sqltext.Token) bool { return t.Quoted })).Name()
}

// NameIn is what a record calls the constraint of a table.
func (c Constraint) NameIn(table tables.Name) string {
	label := c.Label()
	if strings.ContainsAny(label, ".`") {
		label = tables.Quote(label)
	}
	return table.String() + "." + label
}

// IsPrimary reports whether it is the primary key.
func (c Constraint) IsPrimary() bool { return c.item.At(0).Is("PRIMARY") }

// IsUnique reports whether it is a unique index, which the primary key is too.
func (c Constraint) IsUnique() bool { return c.item.At(0).Is("PRIMARY", "UNIQUE") }

// Columns returns the names of those that an index or a foreign key is on.
func (c Constraint) Columns() []string { return namesIn(c.item) }

var generatedName = regexp.MustCompile(`^$|^\d+$|^CONSTRAINT_\d+$|_(ibfk|chk)_\d+$`)

// hasChosenName is false if the name is a number that the server gave it. Those depend on the table's history.
func (c Constraint) hasChosenName() bool { return !generatedName.MatchString(nameOf(c.item)) }

// body is the constraint without its name.
func (c Constraint) body() sqltext.Tokens {
	open := c.item.Find("(")
	if c.Kind == Index && !c.IsPrimary() && open > 0 && nameOf(c.item) != "" {
		return slices.Concat(c.item[:open-1], c.item[open:])
	}
	return slices.Clone(unnamed(c.item))
}

// meaning takes the engine of the table, since only MEMORY has two kinds of index to choose from.
func (c Constraint) meaning(engine string, rules meaning.Rules) string {
	body := c.body()
	if engine != "memory" {
		body = body.WithoutClause("USING")
	}
	for _, event := range []string{"DELETE", "UPDATE"} { // to InnoDB these are the default, and each engine prints another
		body = body.Without("ON", event, "RESTRICT").Without("ON", event, "NO", "ACTION")
	}
	return rules.Of(body)
}

// AddTo spells the statement that gives the constraint to a table.
func (c Constraint) AddTo(table tables.Name) string {
	return "ALTER TABLE " + table.Quoted() + " ADD " + c.item.Line()
}

// ParseAddition reads what AddTo has spelled, and refuses anything else.
func ParseAddition(sql string) (tables.Name, Constraint, error) {
	list, err := sqltext.Scan(sql)
	table, end := list.NameAt(2)
	item := list[min(end+1, len(list)):]
	switch {
	case err != nil:
	case !list.HasAt(0, "ALTER", "TABLE") || table.Database == "" || !list.At(end).Is("ADD") || kindOf(item) == "" || item.Find("(") < 0:
		err = errors.New("it doesn't start with ALTER TABLE, a database and a table, ADD and an index or a constraint")
	case item.Find(",") >= 0 || item.Find("PARTITION") >= 0 || item.Find("PARTITIONING") >= 0:
		err = errors.New("it makes a second change")
	default:
		return table, Constraint{kindOf(item), item}, nil
	}
	return table, Constraint{}, fmt.Errorf("the definition is not one plain ALTER TABLE ... ADD: %w", err)
}

// Alone returns a definition of nothing but the constraint, so that it can be translated.
func (c Constraint) Alone() *Definition { return &Definition{items: []sqltext.Tokens{c.item}} }

// Lacks reports whether the table has nothing that means the same as the constraint. It returns
// that as this table can take it, which is without a name that the server has generated for another.
func (d *Definition) Lacks(c Constraint, rules meaning.Rules) (addable Constraint, lacks bool, err error) {
	engine := d.engine()
	for _, own := range d.Constraints() {
		sameName := own.Kind == c.Kind && nameOf(c.item) != "" && strings.EqualFold(nameOf(own.item), nameOf(c.item))
		sameMeaning := own.meaning(engine, rules) == c.meaning(engine, rules)
		switch {
		case sameMeaning && (sameName || !c.hasChosenName() || !own.hasChosenName()):
			return c, false, nil
		case sameName && c.hasChosenName():
			return c, true, fmt.Errorf("the target has another %s of that name: %s", c.Kind, own.item.Line())
		case sameName:
			c.item = unnamed(c.item)
		}
	}
	return c, true, nil
}

// CheckNames returns those of the table's checks that have one.
func (d *Definition) CheckNames() []string {
	var names []string
	for _, c := range d.Constraints() {
		if name := nameOf(c.item); c.Kind == Check && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// AvoidCheckNames leaves it to the server to name each check whose name is taken, and returns a note on each.
func (d *Definition) AvoidCheckNames(taken []string) (notes []string) {
	for i, item := range d.items {
		name := nameOf(item)
		if kindOf(item) == Check && slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(name, other) }) {
			d.items[i] = unnamed(item)
			notes = append(notes, "check "+name+" gets another name, since MySQL allows each once in a database")
		}
	}
	return notes
}
