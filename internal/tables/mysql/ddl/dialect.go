package ddl

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// The releases of MySQL that have brought a feature.
const (
	expressionDefaultsSince = 80013
	invisibleColumnsSince   = 80023
)

// A Dialect is the server that is to run a definition.
type Dialect struct {
	MariaDB bool
	Version int
	// Knows reports whether the server has a collation.
	Knows func(collation string) bool
}

// Translate rewrites what the server wouldn't take, and returns a note on each
// change that makes the table behave otherwise.
func (d *Definition) Translate(to Dialect) []string {
	t := &translator{to: to}
	for i, item := range d.items {
		item = t.replaceCollations(t.dropSkipped(item))
		if isColumn(item) && to.MariaDB {
			item = t.columnForMariaDB(item)
		} else if isColumn(item) {
			item = t.columnForMySQL(item)
		}
		d.items[i] = item
	}
	d.options = t.replaceCollations(t.dropSkipped(d.options))
	if !to.MariaDB {
		d.options = d.options.withoutOption("PAGE_CHECKSUM").withoutOption("TRANSACTIONAL")
		if i := d.options.find("ENGINE", "=", "Aria"); i >= 0 {
			t.note("the engine Aria becomes InnoDB")
			d.options[i+2].text = "InnoDB"
			d.options = d.options.withoutOption("ROW_FORMAT")
		}
	}
	return t.notes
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
func (t *translator) dropSkipped(list tokens) tokens {
	inColumn := isColumn(list)
	return slices.DeleteFunc(list, func(tok token) bool {
		switch {
		case tok.since > t.to.Version:
			return true
		case !t.to.MariaDB:
			return tok.mariaDBOnly
		case inColumn && tok.is("INVISIBLE"): // MariaDB would skip it, though it has invisible columns
			return false
		}
		isForNewerMySQL := tok.since >= 50700 && tok.since <= 99999 // MariaDB skips all of those
		return isForNewerMySQL
	})
}

// replaceCollations puts in the nearest that the server has for each collation that it lacks.
func (t *translator) replaceCollations(list tokens) tokens {
	for i := range list {
		if list[i].is("utf8mb3", "_utf8mb3") && !t.to.Knows("utf8mb3_bin") { // older servers call it utf8
			list[i].text = strings.TrimSuffix(list[i].text, "mb3")
		}
		name := strings.ToLower(list[i].text)
		if !list.isCollationAt(i) || t.to.Knows(name) {
			continue
		}
		candidates := nearest(name)
		if known := slices.IndexFunc(candidates, t.to.Knows); known >= 0 {
			list[i].text = candidates[known]
			t.note("the target has no collation %s, so it gets %s", name, list[i].text)
		}
	}
	return list
}

// isCollationAt reports whether the token at i follows COLLATE or COLLATE=.
func (list tokens) isCollationAt(i int) bool {
	if list.at(i - 1).is("=") {
		return list.at(i - 2).is("COLLATE")
	}
	return list.at(i-1).is("COLLATE") && !list[i].is("=")
}

// nearest lists stand-ins for a collation, the most alike first. Each keeps
// letter case apart if the original does.
func nearest(collation string) []string {
	charset, rest, _ := strings.Cut(collation, "_")
	sensitivity := rest[max(len(rest)-len("ai_ci"), 0):] // to accents and case, if the name ends so
	suffixes := []string{rest, "uca1400_nopad_" + sensitivity, "0900_" + sensitivity}
	if strings.HasSuffix(rest, "_ci") {
		suffixes = append(suffixes, "unicode_520_ci", "general_ci")
	} else {
		suffixes = append(suffixes, "nopad_bin", "0900_bin", "bin")
	}
	var names []string
	for _, suffix := range suffixes {
		names = append(names, charset+"_"+suffix, strings.TrimSuffix(charset, "mb3")+"_"+suffix)
	}
	return names
}

func (t *translator) columnForMariaDB(column tokens) tokens {
	if column.find("AS") >= 0 {
		return column.without("NOT", "NULL") // it takes no such word on a generated column
	}
	return column
}

var typesForMySQL = map[string]string{"uuid": "char(36)", "inet6": "varchar(45)", "inet4": "varchar(15)"}

func (t *translator) columnForMySQL(column tokens) tokens {
	if plain, ok := typesForMySQL[strings.ToLower(column[1].text)]; ok {
		t.note("the type %s of column %s becomes %s", column[1].text, column[0].text, plain)
		column = slices.Replace(column, 1, 2, words(plain)...)
	}
	// MariaDB spells JSON as a LONGTEXT with a check.
	if at := column.find("CHECK", "(", "json_valid", "(", column[0].text, ")", ")"); at >= 0 && column[1].is("longtext") {
		column = slices.Delete(column, at, column.after(at+1)).withoutClause("CHARACTER", "SET").withoutClause("COLLATE")
		column[1].text = "json"
	}
	if t.to.Version < invisibleColumnsSince {
		column = column.without("INVISIBLE")
	}
	return t.defaultForMySQL(column)
}

// defaultForMySQL puts a default in the parentheses that MySQL wants round a
// function, and round any default of a large column.
func (t *translator) defaultForMySQL(column tokens) tokens {
	start := column.find("DEFAULT") + 1
	value, columnType := column.at(start), column[1]
	// MySQL takes CURRENT_TIMESTAMP without parentheses, except for a DATE.
	isBareTimestamp := value.is("current_timestamp") && !columnType.is("date")
	if start == 0 || value.is("NULL") || isBareTimestamp {
		return column
	}
	end := column.after(start)
	isCall := column.at(end).is("(")
	isPrefixedString := strings.HasPrefix(column.at(end).text, "'") // as in x'00'
	if isCall || isPrefixedString {
		end = column.after(end)
	}
	enclosed := value.is("(")
	isExpression := enclosed || isCall || tables.NewColumn("", columnType.text, "").Large()
	switch {
	case !isExpression:
		return column
	case t.to.Version < expressionDefaultsSince:
		t.note("column %s loses its default, which the target can't express", column[0].text)
		return slices.Delete(column, start-1, end)
	case enclosed:
		return column
	}
	return slices.Concat(column[:start], words("("), column[start:end], words(")"), column[end:])
}
