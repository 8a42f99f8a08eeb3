// Package stored compares and carries over what a database holds beside data: views, routines, triggers and events.
package stored

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// A Kind is the type of an object, as records name it.
type Kind string

// The kinds of object.
const (
	Function  Kind = "function"
	Procedure Kind = "procedure"
	View      Kind = "view"
	Trigger   Kind = "trigger"
	Event     Kind = "event"
)

// Kinds lists them in an order in which they can be made.
var Kinds = []Kind{Function, Procedure, View, Trigger, Event}

// Keyword is the kind as a statement names it.
func (k Kind) Keyword() string { return strings.ToUpper(string(k)) }

// IsRoutine reports whether it is a function or a procedure.
func (k Kind) IsRoutine() bool { return k == Function || k == Procedure }

// An Object is one CREATE statement, with the settings under which it was run.
type Object struct {
	Kind     Kind
	Settings Settings

	// The statement is CREATE, the prefix, the kind, the name, the header and the body.
	prefix, name, header, body sqltext.Tokens
}

// Parse refuses anything but one statement that creates an object of that kind.
func Parse(kind Kind, sql string, settings Settings) (*Object, error) {
	o := &Object{Kind: kind, Settings: settings}
	if err := o.parse(sql); err != nil {
		return nil, fmt.Errorf("the definition is not one plain CREATE %s: %w", kind.Keyword(), err)
	}
	return o, nil
}

func (o *Object) parse(sql string) error {
	list, err := sqltext.ScanProgram(sql, sqltext.Mode{
		ANSIQuotes: o.Settings.has("ANSI_QUOTES"), NoBackslashEscapes: o.Settings.has("NO_BACKSLASH_ESCAPES"),
	})
	if err != nil {
		return err
	}
	kindAt := prefixEnd(list)
	if !list.At(0).Is("CREATE") || !list.At(kindAt).Is(string(o.Kind)) || !list.At(kindAt+1).IsName() || list.At(kindAt+1).Is("IF") {
		return errors.New("it doesn't start with those words and a name")
	}
	_, nameEnd := list.NameAt(kindAt + 1)
	rest := list[nameEnd:]
	bodyAt := o.headerEnd(rest)
	if bodyAt < 0 || bodyAt >= len(rest) {
		return errors.New("it has no body")
	}
	o.prefix, o.name, o.header, o.body = slices.Clip(list[1:kindAt]), slices.Clip(list[kindAt+1:nameEnd]), slices.Clip(rest[:bodyAt]), rest[bodyAt:]
	isSemicolon := func(t sqltext.Token) bool { return t.Is(";") }
	hasSecondStatement := slices.ContainsFunc(list[:nameEnd+bodyAt], isSemicolon)
	if o.Kind == View {
		hasSecondStatement = slices.ContainsFunc(list, isSemicolon)
	} else if !o.IsPLSQL() && statementEnd(o.body, 0) != len(o.body) {
		hasSecondStatement = true
	}
	if hasSecondStatement {
		return errors.New("it has a second statement")
	}
	return nil
}

// IsPLSQL reports whether the body is in MariaDB's Oracle mode. Only the server can tell where such a statement ends.
func (o *Object) IsPLSQL() bool { return o.Settings.has("ORACLE") }

// prefixEnd returns the place after CREATE and the clauses that may come before the kind.
func prefixEnd(list sqltext.Tokens) int {
	for at := 1; ; {
		switch {
		case list.HasAt(at, "ALGORITHM", "="), list.HasAt(at, "SQL", "SECURITY"):
			at += 3
		case list.HasAt(at, "DEFINER", "=") && list.At(at+3).Is("@"):
			at += 5
		case list.HasAt(at, "DEFINER", "="): // a role has no host
			at += 3
		case list.At(at).Is("AGGREGATE"):
			at++
		default:
			return at
		}
	}
}

// headerEnd takes what follows the name, and returns the place of the body, or -1.
func (o *Object) headerEnd(rest sqltext.Tokens) int {
	var last []string
	switch o.Kind {
	case View:
		last = []string{"AS"}
	case Trigger:
		last = []string{"FOR", "EACH", "ROW"}
	case Event:
		last = []string{"DO"}
	default:
		return readSignature(rest, o.IsPLSQL()).end
	}
	at := rest.Find(last...)
	if at < 0 {
		return -1
	}
	return at + len(last)
}

// Name has no database unless the statement names one.
func (o *Object) Name() tables.Name {
	name, _ := o.name.NameAt(0)
	return name
}

// Table returns the name of the one that a trigger is on.
func (o *Object) Table() string {
	name, _ := o.header.NameAt(o.header.Find("ON") + 1)
	return name.Table
}

// Definer returns the account that the object belongs to. A role has no host.
func (o *Object) Definer() (user, host string) {
	at := o.prefix.Find("DEFINER", "=")
	if at < 0 {
		return "", ""
	}
	unquoted := func(t sqltext.Token) string { return strings.Trim(t.Name(), "'") }
	if o.prefix.At(at + 3).Is("@") {
		host = unquoted(o.prefix.At(at + 4))
	}
	return unquoted(o.prefix.At(at + 2)), host
}

// MoveToDatabase points the object, and its references to the objects of its database, at another.
// has says which names those have. Strings stay as they are.
func (o *Object) MoveToDatabase(from, to string, has func(object string) bool) {
	o.name.MoveToDatabase(from, to, func(string) bool { return true })
	o.header.MoveToDatabase(from, to, has)
	o.body.MoveToDatabase(from, to, has)
}

// MoveToTable puts a trigger on another table.
func (o *Object) MoveToTable(table string) {
	if _, end := o.header.NameAt(o.header.Find("ON") + 1); o.Table() != table {
		o.header[end-1].Rename(table)
	}
}

// Mentions returns the names with a database that stand in the body. A server prints all the tables of a view so.
func (o *Object) Mentions() []tables.Name {
	var names []tables.Name
	for i := range o.body {
		if name, _ := o.body.NameAt(i); name.Database != "" {
			names = append(names, name)
		}
	}
	return names
}

// HasStringWith reports whether a string in the body holds a text.
func (o *Object) HasStringWith(text string) bool {
	return slices.ContainsFunc(o.body, func(t sqltext.Token) bool { return t.IsString() && strings.Contains(t.Text, text) })
}

// HasBackslashInName reports whether a quoted name holds one.
func (o *Object) HasBackslashInName() bool {
	all := slices.Concat(o.prefix, o.name, o.header, o.body)
	return slices.ContainsFunc(all, func(t sqltext.Token) bool { return t.Quoted && strings.Contains(t.Text, `\`) })
}

// Translate rewrites what the server wouldn't take, and returns a note on each change that makes the object behave otherwise.
func (o *Object) Translate(to ddl.Dialect) []string {
	if o.Kind == View {
		o.body = to.Expression(o.body)
	}
	if at := o.header.Find("DISABLE", "ON"); o.Kind == Event && at >= 0 && at+2 < len(o.header) && to.MariaDB {
		o.header[at+2].Text = "SLAVE"
	}
	return slices.Concat(o.Settings.translate(to), to.ReplaceCollations(o.header), to.ReplaceCollations(o.body))
}

// Definition spells the statement as SHOW CREATE does.
func (o *Object) Definition() string { return o.spell("CREATE", "") }

// SQL spells the statement to run. It gives a trigger its place among the others.
func (o *Object) SQL(orReplace bool) string {
	verb, place := "CREATE", ""
	if orReplace {
		verb = "CREATE OR REPLACE"
	}
	if o.Kind == Trigger && o.Settings.Follows != "" {
		place = " FOLLOWS " + tables.Quote(o.Settings.Follows)
	} else if o.Kind == Trigger && o.Settings.Precedes != "" {
		place = " PRECEDES " + tables.Quote(o.Settings.Precedes)
	}
	return o.spell(verb, place)
}

func (o *Object) spell(verb, beforeBody string) string {
	return verb + o.prefix.String() + " " + o.Kind.Keyword() + o.name.String() + o.header.String() + beforeBody + o.body.String()
}
