package ddl

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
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
	t := &translator{Dialect: to}
	for i, item := range d.items {
		item = t.collations(t.versioned(item))
		if isColumn(item) && to.MariaDB {
			item = t.columnForMariaDB(item)
		} else if isColumn(item) {
			item = t.columnForMySQL(item)
		}
		d.items[i] = item
	}
	d.options = t.collations(t.versioned(d.options))
	if !to.MariaDB {
		d.options = d.options.without(2, "PAGE_CHECKSUM").without(2, "TRANSACTIONAL")
		if i := d.options.find("ENGINE", "=", "Aria"); i >= 0 {
			t.note("the engine Aria becomes InnoDB")
			d.options[i+2].text = "InnoDB"
			d.options = d.options.without(2, "ROW_FORMAT")
		}
	}
	return t.notes
}

type translator struct {
	Dialect
	notes []string
}

func (t *translator) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

// versioned drops what the server would skip as a comment. MariaDB skips all
// that is marked for MySQL 5.7 and later, though it has INVISIBLE.
func (t *translator) versioned(list tokens) tokens {
	column := isColumn(list)
	return slices.DeleteFunc(list, func(tok token) bool {
		if !t.MariaDB {
			return tok.mariaDBOnly || tok.since > t.Version
		}
		return tok.since > t.Version || tok.since >= 50700 && tok.since <= 99999 && (!tok.is("INVISIBLE") || !column)
	})
}

func (t *translator) collations(list tokens) tokens {
	for i := range list {
		if list[i].is("utf8mb3", "_utf8mb3") && !t.Knows("utf8mb3_bin") {
			list[i].text = strings.TrimSuffix(list[i].text, "mb3")
		}
		named := list.at(i-1).is("COLLATE") && !list[i].is("=") || list.at(i-2).is("COLLATE") && list.at(i-1).is("=")
		if name := strings.ToLower(list[i].text); named && !t.Knows(name) {
			if at := slices.IndexFunc(nearest(name), t.Knows); at >= 0 {
				list[i].text = nearest(name)[at]
				t.note("the target has no collation %s, so it gets %s", name, list[i].text)
			}
		}
	}
	return list
}

// nearest lists stand-ins for a collation, the most alike first. Each keeps
// letter case apart if the original does.
func nearest(collation string) []string {
	charset, rest, _ := strings.Cut(collation, "_")
	strength := rest[max(len(rest)-len("ai_ci"), 0):]
	suffixes := []string{rest, "uca1400_nopad_" + strength, "0900_" + strength, "unicode_520_ci", "general_ci"}
	if !strings.HasSuffix(rest, "_ci") {
		suffixes = append(suffixes[:3], "nopad_bin", "0900_bin", "bin")
	}
	var names []string
	for _, suffix := range suffixes {
		names = append(names, charset+"_"+suffix, strings.TrimSuffix(charset, "mb3")+"_"+suffix)
	}
	return names
}

func (t *translator) columnForMariaDB(column tokens) tokens {
	if column.find("AS") >= 0 {
		return column.without(0, "NOT", "NULL") // it takes no such word on a generated column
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
		column = slices.Delete(column, at, column.after(at+1)).without(1, "CHARACTER", "SET").without(1, "COLLATE")
		column[1].text = "json"
	}
	if t.Version < 80023 {
		column = column.without(0, "INVISIBLE")
	}
	return t.defaultForMySQL(column)
}

// defaultForMySQL puts a default in the parentheses that MySQL wants round a
// function, and round any default of a large column.
func (t *translator) defaultForMySQL(column tokens) tokens {
	start := column.find("DEFAULT") + 1
	if start == 0 || column.at(start).is("NULL", "current_timestamp") && !column[1].is("date") {
		return column
	}
	end := column.after(start)
	call := column.at(end).is("(")
	if call || strings.HasPrefix(column.at(end).text, "'") { // or as in x'00'
		end = column.after(end)
	}
	enclosed := column.at(start).is("(")
	switch {
	case column.at(start).is("NULL"), !enclosed && !call && !tables.NewColumn("", column[1].text, "").Large():
		return column
	case t.Version < 80013:
		t.note("column %s loses its default, which the target can't express", column[0].text)
		return slices.Delete(column, start-1, end)
	case enclosed:
		return column
	}
	return slices.Concat(column[:start], words("("), column[start:end], words(")"), column[end:])
}
