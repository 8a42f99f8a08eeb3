package schemadiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/catalog"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/stored"
)

// A side is what is known of a database on one server.
type side struct {
	// database is nil if there is none.
	database *ddl.Database
	// contents has all the tables, and the chosen views and sequences.
	contents mysql.Contents
	// entries are the chosen stored objects. A trigger's table is under its name in the target.
	entries []catalog.Entry
	// unlisted has the kinds of which the account may not see all.
	unlisted map[stored.Kind]bool

	// The definitions are read ahead only of the source. One that could not be read is left out.
	tables    map[string]sourceTable
	sequences map[string]*ddl.Sequence
	objects   map[catalog.Entry]*stored.Object
	// names has, in lower case, all that a database's name can stand before.
	names map[string]bool
}

type sourceTable struct {
	definition *ddl.Definition
	text       string
}

func (s *side) has(name string) bool { return s.names[strings.ToLower(name)] }

// rowless returns the chosen views and sequences.
func (s *side) rowless(database string) []tables.Name {
	var names []tables.Name
	for _, name := range slices.Concat(s.contents.Views, s.contents.Sequences) {
		names = append(names, tables.Name{Database: database, Table: name})
	}
	return names
}

// An objectID tells the target's stored objects apart as that server does.
type objectID struct {
	kind stored.Kind
	name tables.Name
}

func (c *comparison) idOf(database Database, entry catalog.Entry) objectID {
	name := c.options.Target.Fold(tables.Name{Database: database.To, Table: entry.Name})
	switch entry.Kind {
	case stored.View:
	case stored.Trigger:
		name.Table = entry.Name
	default:
		name.Table = strings.ToLower(entry.Name)
	}
	return objectID{entry.Kind, name}
}

// A lister lists a database on one server.
type lister struct {
	server  *mysql.Server
	catalog *catalog.Catalog
	name    string
	// tables has the chosen ones under their folded names on this server, each with its name in the target.
	tables map[tables.Name]string
}

func (l lister) id(table string) tables.Name { return l.server.Fold(tables.Name{Table: table}) }

// list returns nil if the database can't be read.
func (c *comparison) list(ctx context.Context, database Database, l lister) *side {
	s := &side{unlisted: map[stored.Kind]bool{}, names: map[string]bool{}}
	var grants mysql.Grants
	ok := c.try(ctx, "database "+l.name, func() (err error) {
		if s.database, err = l.catalog.Database(ctx, l.name); s.database == nil {
			return err
		}
		if s.contents, err = l.server.Contents(ctx, l.name); err != nil {
			return err
		}
		grants, err = l.server.Grants(ctx)
		return err
	})
	if !ok {
		return nil
	} else if s.database == nil {
		return s
	}
	var present []string
	for _, table := range s.contents.Tables {
		if _, chosen := l.tables[l.id(table.Table)]; chosen {
			present = append(present, table.Table)
		}
		s.names[strings.ToLower(table.Table)] = true
	}
	for _, name := range slices.Concat(s.contents.Views, s.contents.Sequences) {
		s.names[strings.ToLower(name)] = true
	}
	isLeftOut := func(name string) bool { return !database.Chooses(name) }
	s.contents.Sequences = slices.DeleteFunc(s.contents.Sequences, isLeftOut)
	s.contents.Views = slices.DeleteFunc(s.contents.Views, isLeftOut)
	for _, name := range s.contents.Views {
		s.entries = append(s.entries, catalog.Entry{Kind: stored.View, Name: name})
	}

	add := func(what string, list func() ([]catalog.Entry, error), kinds ...stored.Kind) {
		listed := c.try(ctx, "the "+what+" of "+l.name, func() error {
			entries, err := list()
			s.entries = append(s.entries, entries...)
			return err
		})
		for _, kind := range kinds {
			s.unlisted[kind] = !listed
		}
	}
	add("triggers", func() ([]catalog.Entry, error) { return l.triggers(ctx, present, grants) }, stored.Trigger)
	if database.Whole {
		c.try(ctx, "the tables and views of "+l.name, func() error { return l.catalog.CheckSeesAll(ctx, l.name) })
		add("routines", func() ([]catalog.Entry, error) { return l.catalog.Routines(ctx, l.name, grants) }, stored.Function, stored.Procedure)
		add("events", func() ([]catalog.Entry, error) { return l.catalog.Events(ctx, l.name) }, stored.Event)
	}
	return s
}

// triggers returns those on the chosen tables.
func (l lister) triggers(ctx context.Context, present []string, grants mysql.Grants) ([]catalog.Entry, error) {
	all, err := l.catalog.Triggers(ctx, l.name, present, grants)
	var chosen []catalog.Entry
	for _, entry := range all {
		if inTarget, ok := l.tables[l.id(entry.Table)]; ok {
			entry.Table = inTarget
			chosen = append(chosen, entry)
		}
	}
	return chosen, err
}

// listTarget returns nil if the database can't be read.
func (c *comparison) listTarget(ctx context.Context, database Database) *side {
	l := lister{server: c.options.Target, catalog: c.target, name: database.To, tables: map[tables.Name]string{}}
	for _, table := range database.Tables {
		l.tables[l.id(table.To)] = table.To
	}
	return c.list(ctx, database, l)
}

var errGone = errors.New("the source doesn't have it")

// readSource returns nil if the database can't be read.
func (c *comparison) readSource(ctx context.Context, database Database) *side {
	l := lister{server: c.options.Source, catalog: c.source, name: database.From, tables: map[tables.Name]string{}}
	for _, table := range database.Tables {
		l.tables[l.id(table.From)] = table.To
	}
	s := c.list(ctx, database, l)
	if s != nil && s.database == nil {
		c.err = fmt.Errorf("%s has no database %s", l.server.Label, l.name)
	}
	if s == nil || s.database == nil {
		return nil
	}
	s.tables, s.sequences, s.objects = map[string]sourceTable{}, map[string]*ddl.Sequence{}, map[catalog.Entry]*stored.Object{}
	for _, name := range s.contents.Tables {
		if inTarget, chosen := l.tables[l.id(name.Table)]; chosen {
			c.try(ctx, "table "+name.String(), func() error {
				definition, text, err := c.source.Table(ctx, name)
				if definition == nil {
					return cmp.Or(err, errGone)
				}
				s.tables[inTarget] = sourceTable{definition, text}
				return nil
			})
		}
	}
	for _, sequence := range s.contents.Sequences {
		name := tables.Name{Database: database.From, Table: sequence}
		c.try(ctx, "sequence "+name.String(), func() error {
			definition, err := c.source.Sequence(ctx, name)
			if definition == nil || err != nil {
				return cmp.Or(err, errGone)
			}
			s.sequences[sequence] = definition
			return nil
		})
	}
	for _, entry := range s.entries {
		c.readStored(ctx, database, entry, s)
	}
	if !database.Whole && database.From != database.To {
		c.readRoutineNames(ctx, database.From, s)
	}
	return s
}

// readRoutineNames lets a view or a trigger that is moved without the routines call those of its new database.
func (c *comparison) readRoutineNames(ctx context.Context, database string, s *side) {
	c.try(ctx, "the routines of "+database, func() error {
		routines, err := c.source.VisibleRoutines(ctx, database)
		for _, routine := range routines {
			s.names[strings.ToLower(routine.Name)] = true
		}
		return err
	})
}

func (c *comparison) readStored(ctx context.Context, database Database, entry catalog.Entry, s *side) {
	name := tables.Name{Database: database.From, Table: entry.Name}
	what := string(entry.Kind) + " " + name.String()
	s.names[strings.ToLower(entry.Name)] = true
	c.inSource[c.idOf(database, entry)] = true
	c.try(ctx, what, func() error {
		if !slices.Contains(stored.Kinds, entry.Kind) {
			return errors.New("an object of this kind can't be compared; copy it with the server's own dump")
		}
		object, err := c.source.Stored(ctx, entry.Kind, name)
		if object == nil {
			return cmp.Or(err, errGone)
		}
		s.objects[entry] = object
		return nil
	})
}
