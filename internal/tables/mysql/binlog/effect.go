package binlog

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// An effect is what a logged statement may have done, as far as its text tells. Its names may lack their database.
type effect struct {
	// unknown says that it may have done anything.
	unknown bool
	// runs says that it may have run triggers, views or functions. written then holds the names of the tables that it writes to, among other words.
	runs    bool
	written sqltext.Tokens
	// replaced has the tables whose rows or columns it has changed as a whole, and emptied a database that has lost its tables.
	replaced []tables.Name
	emptied  string
	// created says that the replaced table is new.
	created bool
	// altered has the tables, and defined the other objects, whose definitions alone have changed.
	altered, defined []tables.Name
	// removes says that a trigger, view or routine may have gone, or moved to another name.
	removes bool
	// grants says that an account may have come to see more tables.
	grants bool
}

func (e effect) changesDefinitions() bool {
	return e.unknown || e.grants || e.emptied != "" || len(e.replaced)+len(e.altered)+len(e.defined) > 0
}

func effectOf(list sqltext.Tokens) effect {
	if list.HasAt(0, "SET", "STATEMENT") {
		list = list[list.Find("FOR")+1:]
	}
	switch strings.ToUpper(list.At(0).Text) {
	case "", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "REVOKE", "FLUSH", "OPTIMIZE", "INSTALL", "UNINSTALL":
		return effect{}
	case "GRANT":
		return effect{grants: true}
	case "SET":
		return effect{unknown: !list.At(1).Is("PASSWORD", "DEFAULT")}
	case "ANALYZE": // MariaDB's also runs a statement
		return effect{unknown: !list.At(1).Is("TABLE", "TABLES")}
	case "INSERT", "REPLACE":
		return effect{runs: true, written: firstName(list, skip(list, 1, "LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO"))}
	case "LOAD":
		return effect{runs: true, written: firstName(list, list.Find("INTO", "TABLE")+2), unknown: list.Find("INTO", "TABLE") < 0}
	case "UPDATE":
		return effect{runs: true, written: upTo(list, "SET")}
	case "DELETE":
		return effect{runs: true, written: upTo(list, "WHERE")}
	case "WITH":
		return effect{runs: true, written: list}
	case "SELECT", "DO": // so a server logs the call of a function that writes
		return effect{runs: true}
	case "TRUNCATE":
		return effect{replaced: namesAt(list, skip(list, 1, "TABLE"))}
	case "REPAIR":
		return effect{replaced: namesAt(list, skip(list, 1, "TABLE", "TABLES"))}
	case "RENAME":
		return renameEffect(list)
	case "CREATE", "ALTER", "DROP":
		return definitionEffect(list)
	}
	return effect{unknown: true}
}

// skip returns the first place from i on that has none of the words.
func skip(list sqltext.Tokens, i int, words ...string) int {
	for list.At(i).Is(words...) {
		i++
	}
	return i
}

func firstName(list sqltext.Tokens, i int) sqltext.Tokens {
	_, end := list.NameAt(i)
	return list[min(i, end):end]
}

// upTo returns what stands before a keyword, or all. After a dot, even a keyword is a name.
func upTo(list sqltext.Tokens, word string) sqltext.Tokens {
	if at := list.Find(word); at >= 0 && !list.At(at-1).Is(".") {
		return list[:at]
	}
	return list
}

// namesAt reads the first name of each piece of a list with commas.
func namesAt(list sqltext.Tokens, i int) (names []tables.Name) {
	for _, piece := range list[min(i, len(list)):].Split() {
		name, _ := piece.NameAt(0)
		names = append(names, name)
	}
	return names
}

// namesAfter reads the name after each place that has a word.
func namesAfter(list sqltext.Tokens, word string) (names []tables.Name) {
	for i, token := range list {
		if token.Is(word) {
			name, _ := list.NameAt(i + 1)
			names = append(names, name)
		}
	}
	return names
}

func renameEffect(list sqltext.Tokens) effect {
	if list.At(1).Is("USER") {
		return effect{}
	}
	return effect{replaced: append(namesAt(list, skip(list, 2, "IF", "EXISTS")), namesAfter(list, "TO")...), removes: true}
}

var objectKinds = []string{
	"TABLE", "TABLES", "INDEX", "DATABASE", "SCHEMA", "VIEW", "TRIGGER", "FUNCTION", "PROCEDURE", "PACKAGE", "EVENT", "SEQUENCE",
	"USER", "ROLE", "SERVER", "TABLESPACE", "INSTANCE", "LOGFILE", "RESOURCE", "REFERENCE", "LIBRARY",
}

// definitionEffect takes a CREATE, ALTER or DROP.
func definitionEffect(list sqltext.Tokens) effect {
	kindAt := -1
	for i := len(list) - 1; i > 0; i-- {
		isDefiner := list.At(i-1).Is("=", "@")
		if !isDefiner && list[i].Is(objectKinds...) {
			kindAt = i
		}
	}
	if kindAt < 0 {
		return effect{unknown: true}
	}
	creates := list[0].Is("CREATE") && !list.HasAt(1, "OR", "REPLACE")
	nameAt := skip(list, kindAt+1, "IF", "NOT", "EXISTS")
	if list.HasAt(kindAt, "PACKAGE", "BODY") {
		nameAt = skip(list, kindAt+2, "IF", "NOT", "EXISTS")
	}
	name, _ := list.NameAt(nameAt)
	switch strings.ToUpper(list[kindAt].Text) {
	case "TABLE", "TABLES":
		return tableEffect(list, kindAt, nameAt)
	case "INDEX":
		table, _ := list.NameAt(list.Find("ON") + 1)
		return effect{altered: []tables.Name{table}}
	case "DATABASE", "SCHEMA":
		switch {
		case list[0].Is("ALTER"): // which may leave out the name
			return effect{defined: []tables.Name{{Database: name.Table}, {}}}
		case creates:
			return effect{defined: []tables.Name{{Database: name.Table}}}
		}
		return effect{emptied: name.Table, removes: true}
	case "VIEW", "SEQUENCE":
		if list[0].Is("DROP") {
			return effect{defined: namesAt(list, nameAt), removes: true}
		}
		return effect{defined: []tables.Name{name}, removes: !creates && list[kindAt].Is("VIEW")}
	case "TRIGGER", "FUNCTION", "PROCEDURE", "PACKAGE":
		return effect{defined: []tables.Name{name}, removes: !creates}
	case "EVENT":
		return effect{defined: append(namesAfter(upTo(list, "DO"), "TO"), name)}
	}
	return effect{}
}

func tableEffect(list sqltext.Tokens, kindAt, nameAt int) effect {
	name, end := list.NameAt(nameAt)
	selects := list[0].Is("CREATE") && slices.ContainsFunc(list, func(t sqltext.Token) bool { return t.Is("SELECT") })
	switch {
	case list.At(kindAt - 1).Is("TEMPORARY"):
		return effect{runs: selects}
	case list[0].Is("CREATE"):
		return effect{replaced: []tables.Name{name}, created: !list.At(1).Is("OR"), removes: list.At(1).Is("OR"), runs: selects}
	case list[0].Is("DROP"):
		return effect{replaced: namesAt(list, nameAt), removes: true}
	}
	clauses := list[end:]
	dropsDuplicates := list[:kindAt].Find("IGNORE") >= 0
	if !dropsDuplicates && !slices.ContainsFunc(clauses.Split(), mayChangeRows) {
		return effect{altered: []tables.Name{name}}
	}
	// It may give the table another name, or exchange a partition with another table.
	e := effect{replaced: append(namesAfter(clauses, "TABLE"), name)}
	for _, clause := range clauses.Split() {
		if clause.At(0).Is("RENAME") && !clause.At(1).Is("COLUMN", "INDEX", "KEY") {
			newName, _ := clause.NameAt(skip(clause, 1, "TO", "AS", "="))
			e.replaced, e.removes = append(e.replaced, newName), true
		}
	}
	return e
}

// mayChangeRows takes a clause of an ALTER TABLE. To drop a foreign key counts, since its earlier cascades can then no longer be traced.
func mayChangeRows(clause sqltext.Tokens) bool {
	switch first, second := clause.At(0), clause.At(1); {
	case first.Is("ADD"): // a primary key turns NULLs into zeros
		return !second.Is("INDEX", "KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "FOREIGN", "CHECK", "CONSTRAINT") || clause.Find("PRIMARY", "KEY") >= 0
	case first.Is("DROP", "RENAME"):
		return !second.Is("INDEX", "KEY", "CHECK")
	case first.Is("ALTER"):
		return !second.Is("INDEX", "CHECK") && clause.Find("DEFAULT") < 0
	case first.Is("AUTO_INCREMENT", "COMMENT", "ALGORITHM", "LOCK", "FORCE", "ENABLE", "DISABLE"):
		return len(clause) > 3 // options need no commas between them
	}
	return true
}
