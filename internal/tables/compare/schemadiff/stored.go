package schemadiff

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/catalog"
	"syncpipe/internal/tables/mysql/ddl/stored"
	"syncpipe/internal/wire"
)

// A storedRecord is that for a view, a routine, a trigger or an event.
type storedRecord struct {
	record wire.Object
	// name and mentions are as the target folds them.
	name     tables.Name
	mentions []tables.Name
}

func recordsOf(list []storedRecord) []wire.Object {
	records := make([]wire.Object, len(list))
	for i, item := range list {
		records[i] = item.record
	}
	return records
}

// inOrderOfUse puts each view after those that it selects from.
func inOrderOfUse(views []storedRecord) []storedRecord {
	waiting := map[tables.Name]storedRecord{}
	for _, view := range views {
		waiting[view.name] = view
	}
	var ordered []storedRecord
	var place func(name tables.Name)
	place = func(name tables.Name) {
		view, isWaiting := waiting[name]
		if !isWaiting {
			return
		}
		delete(waiting, name)
		for _, used := range view.mentions {
			place(used)
		}
		ordered = append(ordered, view)
	}
	for _, view := range views {
		place(view.name)
	}
	return ordered
}

func (c *comparison) compareStored(ctx context.Context, database Database, source, target *side) {
	inTarget := map[objectID]bool{}
	for _, entry := range target.entries {
		inTarget[c.idOf(database, entry)] = true
	}
	places := placesOfTriggers(source.entries, target.entries)
	for _, entry := range source.entries {
		object := source.objects[entry]
		if object == nil || target.unlisted[entry.Kind] {
			continue
		}
		name := tables.Name{Database: database.To, Table: entry.Name}
		c.move(database, entry, object)
		object.Settings.Follows, object.Settings.Precedes = places[entry].follows, places[entry].precedes
		record := wire.Object{
			Op: wire.Create, Type: string(entry.Kind), Name: name.String(),
			Definition: wire.SQLDefinition(object.Definition()), Settings: settingsOf(object.Settings),
			AfterData: entry.Kind == stored.Trigger || entry.Kind == stored.Event,
		}
		if inTarget[c.idOf(database, entry)] {
			record.Op, record.Why = wire.Update, c.changes(ctx, database, name, object)
			if places[entry].isWrong {
				record.Why = append(record.Why, stored.WhyOrder)
			}
		}
		if record.Op == wire.Create || len(record.Why) > 0 {
			mentions := object.Mentions()
			for i := range mentions {
				mentions[i] = c.options.Target.Fold(mentions[i])
			}
			c.stored[entry.Kind] = append(c.stored[entry.Kind], storedRecord{record, c.options.Target.Fold(name), mentions})
		}
	}
	if database.Whole {
		c.deleteExtras(ctx, database, target)
	}
}

// move makes an object of the source one for the target's names.
func (c *comparison) move(database Database, entry catalog.Entry, object *stored.Object) {
	if entry.Kind == stored.Trigger {
		object.MoveToTable(entry.Table)
	}
	for i, other := range c.options.Databases {
		if other.From == other.To || c.sources[i] == nil {
			continue
		}
		object.MoveToDatabase(other.From, other.To, c.sources[i].has)
		if left := stillIn(other.From, object); left != "" {
			c.out.Warn(fmt.Sprintf("%s %s: %s is no object that the source lists, and stays as it is; it may name the old database",
				entry.Kind, tables.Name{Database: database.To, Table: entry.Name}, left))
		}
		if object.HasStringWith(other.From+".") || object.HasStringWith(tables.Quote(other.From)+".") {
			c.out.Warn(fmt.Sprintf("%s %s: a string in it may name the database %s, and stays as it is",
				entry.Kind, tables.Name{Database: database.To, Table: entry.Name}, other.From))
		}
	}
}

// stillIn returns a name in a program's body that may be in a database, or "". A view is left out: all that it uses exists.
func stillIn(database string, object *stored.Object) string {
	for _, name := range object.Mentions() {
		if name.Database == database && object.Kind != stored.View {
			return name.String()
		}
	}
	return ""
}

// changes returns none if the target's object can't be read.
func (c *comparison) changes(ctx context.Context, database Database, name tables.Name, want *stored.Object) []string {
	var changes []string
	c.try(ctx, string(want.Kind)+" "+name.String(), func() error {
		have, err := c.target.Stored(ctx, want.Kind, name)
		if err != nil {
			return err
		} else if have == nil {
			return fmt.Errorf("%s has dropped it during the run", c.options.Target.Label)
		}
		if err := c.translate(ctx, want.Translate, have.Translate); err != nil {
			return err
		}
		changes = want.Changes(have, c.rules(database))
		if want.IsLeftDisabled(have) && !c.options.TargetIsReplica {
			changes = append(changes, stored.WhyLeftDisabled)
		}
		return nil
	})
	return changes
}

// extras returns the target's objects that no source lists. It has none of a kind that some source could hide.
func (c *comparison) extras(database Database, target *side) []catalog.Entry {
	return slices.DeleteFunc(slices.Clone(target.entries), func(entry catalog.Entry) bool {
		for i, other := range c.options.Databases {
			if other.To == database.To && (c.sources[i] == nil || c.sources[i].unlisted[entry.Kind]) {
				return true
			}
		}
		return c.inSource[c.idOf(database, entry)]
	})
}

// deleteExtras asks the source again for each, since it may have been made since, or be a view that the account can't see.
func (c *comparison) deleteExtras(ctx context.Context, database Database, target *side) {
	for _, entry := range c.extras(database, target) {
		record := wire.Object{Op: wire.Delete, Type: string(entry.Kind), Name: tables.Name{Database: database.To, Table: entry.Name}.String()}
		if !slices.Contains(stored.Kinds, entry.Kind) {
			c.out.NotCompared(fmt.Sprintf("%s %s, seen only in the target", record.Type, record.Name))
			continue
		}
		c.try(ctx, record.Type+" "+record.Name, func() error {
			found, err := c.source.Stored(ctx, entry.Kind, tables.Name{Database: database.From, Table: entry.Name})
			isRepeated := slices.ContainsFunc(c.deletes, func(other wire.Object) bool { return other.Type == record.Type && other.Name == record.Name })
			if found != nil {
				return fmt.Errorf("%s has it too, but it is new, or on a table that is left out", c.options.Source.Label)
			} else if err == nil && !isRepeated {
				c.deletes = append(c.deletes, record)
			}
			return err
		})
	}
}

// A place is where a trigger belongs among those for the same event of its table.
type place struct {
	follows, precedes string
	// isWrong says that the target has it elsewhere.
	isWrong bool
}

// placesOfTriggers takes lists in the order of firing. The places hold if the records are carried out in the source's order.
func placesOfTriggers(source, target []catalog.Entry) map[catalog.Entry]place {
	type occasion struct{ table, event string }
	previous, furthest := map[occasion]string{}, map[occasion]int{}
	places := map[catalog.Entry]place{}
	for _, entry := range source {
		if entry.Kind != stored.Trigger {
			continue
		}
		on, inTarget := occasion{entry.Table, entry.Event}, slices.Index(target, entry)
		p := place{follows: previous[on], isWrong: inTarget >= 0 && inTarget < furthest[on]}
		first := slices.IndexFunc(target, func(other catalog.Entry) bool {
			return other.Table == entry.Table && other.Event == entry.Event && other != entry && slices.Contains(source, other)
		})
		if p.follows == "" && first >= 0 {
			p.precedes = target[first].Name
		}
		places[entry], previous[on], furthest[on] = p, entry.Name, max(furthest[on], inTarget)
	}
	return places
}
