package schemadiff

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/stored"
	"syncpipe/internal/wire"
)

// compareTable says nothing of a table that the target lacks: a table record makes that.
func (c *comparison) compareTable(ctx context.Context, database Database, table Table, source, target *side) {
	inSource, wasRead := source.tables[table.To]
	if !wasRead || target.database == nil {
		return
	}
	name, want := tables.Name{Database: database.To, Table: table.To}, inSource.definition
	var have *ddl.Definition
	ok := c.try(ctx, "table "+name.String(), func() (err error) {
		if have, _, err = c.target.Table(ctx, name); have == nil {
			return err
		}
		want.Rename(table.To)
		want.MoveToDatabase(database.From, database.To)
		return c.translate(ctx, want.Translate, have.Translate)
	})
	if !ok || have == nil {
		return
	}
	for _, note := range slices.Concat(want.HiddenCharacters(), have.HiddenCharacters()) {
		c.warnOnce(fmt.Sprintf("table %s: %s", name, note))
		c.out.NotCompared("characters that a server shows as ? in a definition")
	}
	skips := func(column string) bool {
		return c.options.SkipsColumn(tables.Name{Database: database.From, Table: table.From}, column)
	}
	differences := ddl.Comparison{Rules: c.rules(database), Skips: skips}.Compare(want, have)
	why := differences.Changes
	if !database.Whole { // then no record may delete one
		for _, entry := range c.extras(database, target) {
			if entry.Kind == stored.Trigger && entry.Table == table.To {
				why = append(why, ddl.Change("trigger "+entry.Name, entry.Event, ""))
			}
		}
	}
	if len(why) > 0 {
		c.structure = append(c.structure, wire.Object{
			Op: wire.Update, Type: ddl.TypeTable, Name: name.String(), Why: why, Definition: wire.SQLDefinition(inSource.text),
		})
	}
	for _, constraint := range differences.Missing {
		record := wire.Object{Op: wire.Create, Type: constraint.Kind, Name: constraint.NameIn(name), Definition: wire.SQLDefinition(constraint.AddTo(name))}
		if c.mayBeKey(constraint, want) {
			c.structure = append(c.structure, record)
			continue
		}
		// Rows that are yet to be repaired could stand in its way.
		record.AfterData = true
		if constraint.Kind == ddl.Index { // a foreign key may need one, in any table
			c.indexes = append(c.indexes, record)
		} else {
			c.constraints = append(c.constraints, record)
		}
	}
	if have.Counter() > 0 {
		position := func(d *ddl.Definition) ddl.Position { return ddl.Position{Next: strconv.FormatUint(d.Counter(), 10)} }
		c.compareCounter(name, position(want), position(have), false)
	}
}

// mayBeKey reports whether apply may need an index to write rows at all.
func (c *comparison) mayBeKey(constraint ddl.Constraint, table *ddl.Definition) bool {
	isOutsideKey := func(column string) bool {
		return !slices.ContainsFunc(c.options.Key, func(key string) bool { return strings.EqualFold(key, column) })
	}
	isChosenKey := !slices.ContainsFunc(constraint.Columns(), isOutsideKey)
	return constraint.IsPrimary() || constraint.IsUnique() && (isChosenKey || !table.HasPrimaryKey())
}

// compareCounter reports whether the target's is behind.
func (c *comparison) compareCounter(name tables.Name, source, target ddl.Position, descending bool) bool {
	if !target.Behind(source, descending) {
		return false
	}
	c.counters = append(c.counters, wire.Object{
		Op: wire.Update, Type: ddl.TypeCounter, Name: name.String(),
		Why: []string{ddl.Change("next value", target.Next, source.Next)}, Settings: settingsOf(source),
	})
	return true
}

// compareSequence takes nil for one that could not be read.
func (c *comparison) compareSequence(ctx context.Context, name tables.Name, want *ddl.Sequence) {
	var have *ddl.Sequence
	read := func() (err error) {
		have, err = c.target.Sequence(ctx, name)
		return err
	}
	if want == nil || !c.try(ctx, "sequence "+name.String(), read) {
		return
	}
	record := wire.Object{
		Op: wire.Create, Type: ddl.TypeSequence, Name: name.String(),
		Definition: wire.SQLDefinition(want.SQL(name)), Settings: settingsOf(want.Position),
	}
	if have == nil {
		c.structure = append(c.structure, record)
		return
	}
	if record.Op, record.Why = wire.Update, want.Changes(have); len(record.Why) > 0 {
		c.structure = append(c.structure, record)
		return
	}
	isBehind := c.compareCounter(name, want.Position, have.Position, want.Descends())
	if !isBehind && have.MayHaveCached(want.Position) {
		c.out.Warn(fmt.Sprintf("sequence %s: a server doesn't show the values that it has cached; if the target has drawn from this one, run FLUSH TABLES there", name))
	}
}

func (c *comparison) noteExtraSequences(database Database, source, target *side) {
	for _, sequence := range target.contents.Sequences {
		if name := (tables.Name{Database: database.To, Table: sequence}); !source.has(sequence) {
			c.out.Warn(fmt.Sprintf("sequence %s is only in the target, and is left as it is", name))
			c.out.NotCompared(fmt.Sprintf("sequence %s, seen only in the target", name))
		}
	}
}

// MoveTable returns the CREATE TABLE for another database, whose own sequences its defaults are to use.
func MoveTable(definition, from, to string) string {
	if table, err := ddl.Read(definition); err == nil && table.MoveToDatabase(from, to) {
		return table.SQL("")
	}
	return definition // apply will say what is wrong with one that can't be read
}
