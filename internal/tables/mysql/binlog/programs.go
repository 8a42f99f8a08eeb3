package binlog

import (
	"context"
	"regexp"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// programs are a server's triggers, views and routines, and the tables that they could name.
// Keys are in lower case, which at worst takes in too much.
type programs struct {
	// complete says that none is hidden from the account.
	complete bool
	tables   map[tables.Name][]tables.Name
	// triggers are by their table.
	triggers, views, routines map[tables.Name][]*program
}

// A program is the text of a trigger, view or routine. It has no tokens if that can't be read.
type program struct {
	database string
	tokens   sqltext.Tokens
}

func lowered(database, name string) tables.Name {
	return tables.Name{Database: strings.ToLower(database), Table: strings.ToLower(name)}
}

const ownDatabases = " NOT IN ('information_schema','performance_schema','sys')"

func readPrograms(ctx context.Context, server *mysql.Server) (*programs, error) {
	grants, err := server.Grants(ctx)
	if mysql.IsTransient(err) {
		return nil, err
	}
	p := &programs{complete: grants.AllowEverywhere("SELECT", "TRIGGER", "SHOW VIEW"), tables: map[tables.Name][]tables.Name{}}
	if !p.complete {
		return p, nil
	}
	rows, err := server.Strings(ctx, mysql.SQL("SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA", ownDatabases))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		key := lowered(row[0], row[1])
		p.tables[key] = append(p.tables[key], tables.Name{Database: row[0], Table: row[1]})
	}
	for into, query := range map[*map[tables.Name][]*program]string{
		&p.triggers: "SELECT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE, ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA",
		&p.views:    "SELECT TABLE_SCHEMA, TABLE_NAME, VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA",
		&p.routines: "SELECT ROUTINE_SCHEMA, ROUTINE_NAME, ROUTINE_DEFINITION FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA",
	} {
		if *into, err = readTexts(ctx, server, query+ownDatabases); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// readTexts takes a query for a database, a name and a text.
func readTexts(ctx context.Context, server *mysql.Server, query string) (map[tables.Name][]*program, error) {
	rows, err := server.Strings(ctx, mysql.SQL(query))
	found := map[tables.Name][]*program{}
	for _, row := range rows {
		key := lowered(row[0], row[1])
		found[key] = append(found[key], &program{database: row[0], tokens: looseTokens(row[2])})
	}
	return found, err
}

var looseToken = regexp.MustCompile("`(?:[^`]|``)+`" + `|[\w$\x{80}-\x{10FFFF}]+|\.`)

// looseTokens returns a text's names and dots, those in its strings and comments too:
// information_schema may have undone the escapes that told where a string ends.
// The text is read in three ways, so that neither a stray backtick nor double quotes can hide a name.
func looseTokens(text string) (list sqltext.Tokens) {
	for _, reading := range []string{strings.ReplaceAll(text, `"`, "`"), text, strings.ReplaceAll(text, "`", " ")} {
		for _, word := range looseToken.FindAllString(reading, -1) {
			list = append(list, sqltext.Token{Text: word, Quoted: word[0] == '`'})
		}
	}
	return list
}

// reach returns the tables that a statement could have written to, or false if there is no telling.
func (p *programs) reach(database string, statement, written sqltext.Tokens) (names []tables.Name, ok bool) {
	w := walk{programs: p, ok: p.complete, visited: map[visit]bool{}}
	w.scan(database, written, true)
	w.scan(database, statement, false)
	return w.found, w.ok
}

// A walk follows names from a statement into the programs that it could have run.
type walk struct {
	programs *programs
	visited  map[visit]bool
	found    []tables.Name
	ok       bool
}

type visit struct {
	name   tables.Name
	writes bool
}

// scan takes every word for a name that it could be.
func (w *walk) scan(database string, list sqltext.Tokens, writes bool) {
	for i, token := range list {
		if !token.Quoted && !isWordByte(token.Text[0]) {
			continue
		}
		if list.At(i - 1).Is(".") {
			qualified := lowered(list.At(i-2).Name(), token.Name())
			w.visit(visit{qualified, writes})
			if w.programs.tables[qualified] != nil {
				continue
			}
		}
		w.visit(visit{lowered(database, token.Name()), writes})
	}
}

func (w *walk) visit(v visit) {
	p := w.programs
	if w.visited[v] || p.tables[v.name] == nil && p.routines[v.name] == nil {
		return
	}
	w.visited[v] = true
	w.enter(p.routines[v.name], true)
	w.enter(p.views[v.name], v.writes)
	if v.writes {
		w.enter(p.triggers[v.name], true)
		if p.views[v.name] == nil {
			w.found = append(w.found, p.tables[v.name]...)
		}
	}
}

func (w *walk) enter(list []*program, writes bool) {
	for _, p := range list {
		w.ok = w.ok && len(p.tokens) > 0
		w.scan(p.database, p.tokens, writes)
	}
}
