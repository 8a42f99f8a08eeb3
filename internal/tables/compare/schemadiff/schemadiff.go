// Package schemadiff finds the definitions in which two servers differ.
package schemadiff

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/catalog"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/meaning"
	"syncpipe/internal/tables/mysql/ddl/stored"
	"syncpipe/internal/wire"
)

// A Database is what is chosen of one in the source, with its name in the target.
type Database struct {
	From, To string
	Tables   []Table
	// Chooses reports whether a view or a sequence of that name takes part.
	Chooses func(name string) bool
	// Whole adds the database's own settings, its routines and its events, and allows deletes.
	Whole bool
}

// A Table is one of the source, with its name in the target.
type Table struct {
	From, To string
}

// Options say what to compare.
type Options struct {
	Source, Target *mysql.Server
	Databases      []Database
	// SkipsColumn reports whether a column of a source table is left out.
	SkipsColumn func(table tables.Name, column string) bool
	// Key is the user's choice of the columns that identify a row, if there is one.
	Key []string
	// TargetIsReplica says that the target replicates from the source.
	TargetIsReplica bool
	// AwaitTarget is called when the source has been read, and before the target is.
	AwaitTarget func(ctx context.Context) error
	// CanGoOn reports whether an error is one definition's alone.
	CanGoOn func(ctx context.Context, err error) bool
}

// An Output takes what a comparison has to tell.
type Output interface {
	Fault(err error)
	Warn(message string)
	NotCompared(what string)
}

// Records are the differences, in an order that works.
type Records struct {
	// BeforeTables go ahead of all table and row records, and AfterRows behind them.
	BeforeTables, AfterRows []wire.Object
	// Rowless are the source's views and sequences that were chosen. An operand that names one has no rows to compare.
	Rowless []tables.Name
}

// A comparison is one call of Compare.
type comparison struct {
	options        Options
	out            Output
	source, target *catalog.Catalog
	// err ends the comparison. Every later reading is then passed over.
	err error

	// sources has what was read of each of the databases, or nil.
	sources []*side
	// inSource has the stored objects that the source lists, under their names in the target.
	inSource map[objectID]bool
	// told has the warnings that are out.
	told map[string]bool

	// The records, by when they can be carried out.
	databases, deletes, structure, counters, indexes, constraints []wire.Object
	stored                                                        map[stored.Kind][]storedRecord
}

// Compare reads both sides' definitions. One that can't be compared is a fault, and the others go on.
func Compare(ctx context.Context, options Options, out Output) (Records, error) {
	c := &comparison{
		options: options, out: out, source: catalog.New(options.Source), target: catalog.New(options.Target),
		inSource: map[objectID]bool{}, told: map[string]bool{}, stored: map[stored.Kind][]storedRecord{},
	}
	c.sources = make([]*side, len(options.Databases))
	for i, database := range options.Databases {
		c.sources[i] = c.readSource(ctx, database)
	}
	if !c.try(ctx, "the definitions", func() error { return options.AwaitTarget(ctx) }) {
		return Records{}, c.err
	}
	var rowless []tables.Name
	for i, database := range options.Databases {
		if source := c.sources[i]; source != nil {
			c.compareDatabase(ctx, database, source)
			rowless = append(rowless, source.rowless(database.From)...)
		}
	}
	return Records{
		Rowless:      rowless,
		BeforeTables: slices.Concat(c.databases, c.deletes, c.structure),
		AfterRows: slices.Concat(c.counters, recordsOf(c.stored[stored.Function]), recordsOf(c.stored[stored.Procedure]),
			recordsOf(inOrderOfUse(c.stored[stored.View])), c.indexes, c.constraints,
			recordsOf(c.stored[stored.Trigger]), recordsOf(c.stored[stored.Event])),
	}, c.err
}

// try does a reading, and reports whether it has worked. what names the thing that is read.
func (c *comparison) try(ctx context.Context, what string, read func() error) bool {
	if c.err != nil {
		return false
	}
	err := read()
	if err == nil {
		return true
	}
	err = fmt.Errorf("%s: %w", what, err)
	if c.options.CanGoOn(ctx, err) {
		c.out.Fault(err)
	} else {
		c.err = err
	}
	return false
}

func (c *comparison) warnOnce(message string) {
	if !c.told[message] {
		c.told[message] = true
		c.out.Warn(message)
	}
}

// translate makes two definitions as the target would have them, and tells what is lost to the comparison by that.
func (c *comparison) translate(ctx context.Context, source, target func(ddl.Dialect) []string) error {
	notes, err := c.target.Translate(ctx, source)
	if err != nil {
		return err
	}
	for _, note := range notes {
		c.warnOnce("definitions are compared as the target can have them: " + note)
		c.out.NotCompared("what the target can't express")
	}
	_, err = c.target.Translate(ctx, target)
	return err
}

func (c *comparison) rules(database Database) meaning.Rules {
	return meaning.Rules{Database: database.To, AcrossReleases: !c.options.Source.SameRelease(c.options.Target)}
}

func (c *comparison) compareDatabase(ctx context.Context, database Database, source *side) {
	target := c.listTarget(ctx, database)
	if target == nil {
		return
	}
	c.compareDefaults(ctx, database, source.database, target.database)
	for _, name := range source.contents.Sequences {
		c.compareSequence(ctx, tables.Name{Database: database.To, Table: name}, source.sequences[name])
	}
	if database.Whole {
		c.noteExtraSequences(database, source, target)
	}
	for _, table := range database.Tables {
		c.compareTable(ctx, database, table, source, target)
	}
	c.compareStored(ctx, database, source, target)
}

func (c *comparison) compareDefaults(ctx context.Context, database Database, source, target *ddl.Database) {
	source.Name = database.To
	record := wire.Object{Op: wire.Create, Type: ddl.TypeDatabase, Name: database.To, Definition: wire.SQLDefinition(source.SQL(nil))}
	if target != nil {
		translate := func() error { return c.translate(ctx, source.Translate, target.Translate) }
		if !database.Whole || !c.try(ctx, "database "+database.To, translate) {
			return
		}
		record.Op, record.Why = wire.Update, source.Changes(target)
	}
	isRepeated := slices.ContainsFunc(c.databases, func(other wire.Object) bool { return other.Name == record.Name })
	if !isRepeated && (target == nil || len(record.Why) > 0) {
		c.databases = append(c.databases, record)
	}
}

func settingsOf[T ddl.Position | stored.Settings](settings T) jsontext.Value {
	text, _ := json.Marshal(settings, jsontext.AllowInvalidUTF8(true)) // nothing else in these could fail
	return text
}
