package ddl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// The releases that have brought a feature.
const (
	mySQL8                  = 80000
	expressionDefaultsSince = 80013
	checksSince             = 80016
	invisibleColumnsSince   = 80023

	mariaDBIgnoredIndexesSince    = 100600
	mariaDBDescendingIndexesSince = 100800
)

// A Dialect is the server that is to run a definition.
type Dialect struct {
	MariaDB bool
	Version int
	// Knows reports whether the server has a collation.
	Knows func(collation string) bool
}

// IsMySQL8 reports whether the server is MySQL 8.0 or later.
func (to Dialect) IsMySQL8() bool { return !to.MariaDB && to.Version >= mySQL8 }

// Translate rewrites what the server wouldn't take, and returns a note on each
// change that makes the table behave otherwise.
func (d *Definition) Translate(to Dialect) []string {
	t := &translator{to: to}
	var items, checks []sqltext.Tokens
	for _, item := range d.items {
		item = to.Expression(item)
		if to.IsMySQL8() {
			item = d.withoutInheritedCollation(item)
		}
		switch kindOf(item) {
		case Check:
			checks = append(checks, item)
			continue
		case Index:
			item = t.index(item)
		}
		item = t.replaceCollations(t.dropSkipped(item))
		if isColumn(item) && to.MariaDB {
			item = t.columnForMariaDB(item)
		} else if isColumn(item) {
			// MySQL lets a column's check name no other column.
			var check sqltext.Tokens
			if item, check = cutCheck(t.columnForMySQL(item)); check != nil {
				checks = append(checks, check)
			}
		}
		items = append(items, item)
	}
	d.items = slices.Concat(items, t.checks(checks))
	d.options = t.options(d.options)
	return t.notes
}

// garbledAfterCharset finds what MariaDB stores wrongly in a string that has its character set before it.
var garbledAfterCharset = regexp.MustCompile(`\\|[^ -~]`)

// Expression rewrites what MySQL 8 prints for SQL that both engines take.
func (to Dialect) Expression(list sqltext.Tokens) sqltext.Tokens {
	if to.IsMySQL8() {
		return list
	}
	for i := len(list) - 1; i >= 0; i-- {
		if to.MariaDB && list[i].Is("_utf8mb4") && list.At(i+1).IsString() && garbledAfterCharset.MatchString(list[i+1].Text) {
			list[i+1].Space = list[i].Space
			list = slices.Delete(list, i, i+1)
		}
		if !list.HasAt(i, "regexp_like", "(") {
			continue
		}
		end := list.After(i + 1)
		if arguments := list[i+2 : max(end-1, i+2)].Split(); len(arguments) == 2 {
			open, shut := sqltext.Words("("), sqltext.Words(")")
			list = slices.Concat(list[:i], open, arguments[0], sqltext.Words("regexp ("), arguments[1], shut, shut, list[end:])
		}
	}
	return list
}

type translator struct {
	to    Dialect
	notes []string
}

func (t *translator) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

// dropSkipped drops the tokens of the versioned comments that the server would skip.
func (t *translator) dropSkipped(list sqltext.Tokens) sqltext.Tokens {
	inColumn := isColumn(list)
	if inColumn && list.Find("SRID") >= 0 && !t.to.IsMySQL8() {
		t.note("column %s loses its SRID, which the target can't express", list[0].Text)
	}
	return slices.DeleteFunc(list, func(tok sqltext.Token) bool {
		switch {
		case tok.Since > t.to.Version:
			return true
		case !t.to.MariaDB:
			return tok.MariaDBOnly
		case inColumn && tok.Is("INVISIBLE"): // MariaDB would skip it, though it has invisible columns
			return false
		}
		isForNewerMySQL := tok.Since >= 50700 && tok.Since <= 99999 // MariaDB skips all of those
		return isForNewerMySQL
	})
}

// options translates those of the table.
func (t *translator) options(options sqltext.Tokens) sqltext.Tokens {
	options = t.pinCollation(t.replaceCollations(t.dropSkipped(options)))
	if options.Find("PARTITION", "BY") >= 0 { // MySQL 8 prints this tablespace for partitions, and then refuses it
		options = withoutTablespace(options, "innodb_system")
	}
	compression := []string{"COMPRESSION"}
	if !t.to.MariaDB {
		// MariaDB prints these as they were typed, or in backticks.
		compression = []string{"PAGE_COMPRESSED", "`PAGE_COMPRESSED`", "PAGE_COMPRESSION_LEVEL", "`PAGE_COMPRESSION_LEVEL`"}
		options = options.WithoutOption("PAGE_CHECKSUM").WithoutOption("TRANSACTIONAL")
		if i := options.Find("ENGINE", "=", "Aria"); i >= 0 {
			t.note("the engine Aria becomes InnoDB")
			options[i+2].Text = "InnoDB"
			options = options.WithoutOption("ROW_FORMAT")
		}
	}
	for _, name := range compression {
		if options.Find(name, "=") >= 0 {
			t.note("the other engine's page compression is left out")
			options = options.WithoutOption(name)
		}
	}
	return options
}

// withoutTablespace removes each mention of one from a table's options, also from those of its partitions.
func withoutTablespace(options sqltext.Tokens, name string) sqltext.Tokens {
	for i := len(options) - 1; i >= 0; i-- {
		if options.HasAt(i, "TABLESPACE", "=", tables.Quote(name)) {
			options = slices.Delete(options, i, i+3)
		} else if options.HasAt(i, "TABLESPACE", tables.Quote(name)) {
			options = slices.Delete(options, i, i+2)
		}
	}
	return options
}

func (t *translator) index(index sqltext.Tokens) sqltext.Tokens {
	hidden, hasDescending := "INVISIBLE", t.to.Version >= mySQL8
	canHide := hasDescending
	if t.to.MariaDB {
		hidden, canHide, hasDescending = "IGNORED", t.to.Version >= mariaDBIgnoredIndexesSince, t.to.Version >= mariaDBDescendingIndexesSince
	}
	if index.Find("INVISIBLE") >= 0 || index.Find("IGNORED") >= 0 {
		index = index.Without("INVISIBLE").Without("IGNORED")
		if canHide {
			index = append(index, sqltext.Words(hidden)...)
		}
	}
	return slices.DeleteFunc(index, func(tok sqltext.Token) bool { return tok.Is("DESC") && !hasDescending })
}

// mariaDBCheckName is what MariaDB calls a check without a name, in every table. MySQL wants each name once in a database.
var mariaDBCheckName = regexp.MustCompile(`^CONSTRAINT_\d+$`)

// checks returns those that the server can have.
func (t *translator) checks(checks []sqltext.Tokens) []sqltext.Tokens {
	var kept []sqltext.Tokens
	for _, check := range checks {
		switch {
		case !t.to.MariaDB && t.to.Version < checksSince:
			t.note("checks are left out, since the target has none")
			continue
		case t.to.MariaDB && check.Find("NOT", "ENFORCED") >= 0:
			t.note("a check that is NOT ENFORCED is left out, since the target would enforce it")
			continue
		case !t.to.MariaDB && mariaDBCheckName.MatchString(nameOf(check)):
			check = unnamed(check)
		}
		kept = append(kept, t.replaceCollations(t.dropSkipped(check)))
	}
	return kept
}

func (t *translator) columnForMariaDB(column sqltext.Tokens) sqltext.Tokens {
	if column.Find("AS") >= 0 && column.Find("NOT", "NULL") >= 0 && column.Find("AS", "ROW") < 0 {
		t.note("column %s loses its NOT NULL, which the target doesn't take on a generated column", column[0].Text)
		return column.Without("NOT", "NULL")
	}
	return column
}

var typesForMySQL = map[string]string{"uuid": "char(36)", "inet6": "varchar(45)", "inet4": "varchar(15)"}

func (t *translator) columnForMySQL(column sqltext.Tokens) sqltext.Tokens {
	if plain, ok := typesForMySQL[strings.ToLower(column[1].Text)]; ok {
		t.note("the type %s of column %s becomes %s", column[1].Text, column[0].Text, plain)
		column = slices.Replace(column, 1, 2, sqltext.Words(plain)...)
	}
	if isMariaDBJSON(column) {
		column, _ = cutCheck(column)
		column = column.WithoutClause("CHARACTER", "SET").WithoutClause("COLLATE")
		column[1].Text = "json"
	}
	if t.to.Version < invisibleColumnsSince {
		column = column.Without("INVISIBLE")
	}
	return t.defaultForMySQL(t.pinCollation(column))
}

// defaultForMySQL puts a default in the parentheses that MySQL wants round a
// function, and round any default of a large column.
func (t *translator) defaultForMySQL(column sqltext.Tokens) sqltext.Tokens {
	start := column.Find("DEFAULT") + 1
	value, columnType := column.At(start), column[1]
	// MySQL takes CURRENT_TIMESTAMP without parentheses, except for a DATE.
	isBareTimestamp := value.Is("current_timestamp") && !columnType.Is("date")
	if start == 0 || value.Is("NULL") || isBareTimestamp {
		return column
	}
	end := column.After(start)
	isCall := column.At(end).Is("(")
	isPrefixedString := strings.HasPrefix(column.At(end).Text, "'") // as in x'00'
	if isCall || isPrefixedString {
		end = column.After(end)
	}
	enclosed := value.Is("(")
	isExpression := enclosed || isCall || tables.NewColumn("", columnType.Text, "").Large()
	switch {
	case !isExpression:
		return column
	case t.to.Version < expressionDefaultsSince:
		t.note("column %s loses its default, which the target can't express", column[0].Text)
		return slices.Delete(column, start-1, end)
	case enclosed:
		return column
	}
	return slices.Concat(column[:start], sqltext.Words("("), column[start:end], sqltext.Words(")"), column[end:])
}
