package definer

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/wire"
)

// CreateTable makes a table, and returns what it had to change in the definition.
func (d *Definer) CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	notes, err = d.createTable(ctx, name, definition)
	if mysql.ErrorNumber(err) == mysql.TableExists {
		return nil, errAlreadyThere
	} else if err != nil {
		return nil, mysql.Classify(fmt.Errorf("cannot create %s: %w", name, err))
	}
	return notes, nil
}

func (d *Definer) createTable(ctx context.Context, name tables.Name, definition *ddl.Definition) ([]string, error) {
	if err := d.checkDatabase(ctx, name.Database); err != nil {
		return nil, err
	}
	definition.Rename(name.Table)
	notes, err := d.catalog.Translate(ctx, definition.Translate)
	if err != nil {
		return nil, err
	}
	taken, err := d.claimCheckNames(ctx, name.Database, definition.CheckNames())
	if err != nil {
		return nil, err
	}
	notes = append(notes, definition.AvoidCheckNames(taken)...)
	for _, note := range definition.HiddenCharacters() {
		notes = append(notes, note+"; if so, correct it by hand")
	}
	// A table may refer to one that comes after it.
	return notes, d.runOnTable(ctx, definition.SQL(name.Database), false)
}

// checkDatabase asks first, so that a dry run fails as the real one would.
func (d *Definer) checkDatabase(ctx context.Context, database string) error {
	if d.planned != nil && d.planned.databases[d.databaseID(database)] != nil {
		return nil
	}
	_, err := d.server.Strings(ctx, mysql.SQL("SHOW TABLES FROM ", tables.Quote(database), " LIKE ''"))
	if mysql.ErrorNumber(err) == mysql.UnknownDatabase {
		return fmt.Errorf("%w; %w", err, tables.ErrNoDatabase)
	}
	return err
}

// claimCheckNames returns the names that new checks can't have. Only on MySQL do the tables of a database share them.
func (d *Definer) claimCheckNames(ctx context.Context, database string, wanted []string) ([]string, error) {
	if d.server.MariaDB || len(wanted) == 0 {
		return nil, nil
	}
	taken, err := d.catalog.CheckNames(ctx, database)
	if id := d.databaseID(database); d.planned != nil {
		taken = append(taken, d.planned.checkNames[id]...)
		d.planned.checkNames[id] = append(d.planned.checkNames[id], wanted...)
	}
	return taken, err
}

// lenientSettings let a server take any table that one of its release can have, and take it as it is spelled.
var lenientSettings = []string{
	"restrict_fk_on_non_standard_key=0", // a foreign key to columns that are not unique
	"innodb_strict_mode=0",              // rows that could outgrow a page, and options that have no effect
	"explicit_defaults_for_timestamp=1", // else a TIMESTAMP without a default gets one
}

func (d *Definer) runOnTable(ctx context.Context, sql string, checkKeys bool) error {
	if d.leniency == nil {
		leniency, err := d.tryLenientSettings(ctx)
		if err != nil {
			return err
		}
		d.leniency = leniency
	}
	checks := mysql.SQL("SET foreign_key_checks=0")
	if checkKeys {
		checks = mysql.SQL("SET foreign_key_checks=1")
	}
	return d.runner.Run(ctx, Step{Setup: append(slices.Clip(d.leniency), checks), SQL: sql})
}

// tryLenientSettings returns those that the server has, and lets the account set.
func (d *Definer) tryLenientSettings(ctx context.Context) ([]*mysql.Statement, error) {
	session, err := d.server.Session(ctx)
	if err != nil {
		return nil, d.server.Wrap(err)
	}
	defer session.Discard()
	accepted := []*mysql.Statement{}
	for _, setting := range lenientSettings {
		statement := mysql.SQL("SET ", setting)
		if err := statement.Exec(ctx, session.Link()); err == nil {
			accepted = append(accepted, statement)
		} else if !mysql.IsRefusal(err) {
			return nil, d.server.Wrap(err)
		}
	}
	return accepted, nil
}

// existingTable fails if the target has no such table.
func (d *Definer) existingTable(ctx context.Context, name tables.Name) (*ddl.Definition, error) {
	table, _, err := d.catalog.Table(ctx, name)
	if err == nil && table == nil {
		return nil, refusef("the target has no table %s", name)
	}
	return table, err
}

// addConstraint adds an index, a foreign key or a check.
func (d *Definer) addConstraint(ctx context.Context, object wire.Object, checkKeys bool) ([]string, error) {
	sql, err := readDefinition(object)
	if err != nil {
		return nil, err
	}
	name, constraint, err := ddl.ParseAddition(sql)
	if err != nil {
		return nil, refuse(err)
	} else if constraint.Kind != object.Type || constraint.NameIn(name) != object.Name {
		return nil, refusef("the definition is for the %s %s, which the record doesn't name", constraint.Kind, constraint.NameIn(name))
	}
	table, err := d.existingTable(ctx, name)
	if err != nil {
		return nil, err
	}
	addition := constraint.Alone()
	notes, err := d.catalog.Translate(ctx, addition.Translate)
	if err != nil {
		return nil, err
	}
	if _, err := d.catalog.Translate(ctx, table.Translate); err != nil {
		return nil, err
	}
	taken, err := d.claimCheckNames(ctx, name.Database, addition.CheckNames())
	if err != nil {
		return nil, err
	}
	notes = append(notes, addition.AvoidCheckNames(taken)...)
	translated := addition.Constraints()
	if len(translated) == 0 {
		return notes, refusef("the target can't have it")
	}
	constraint, lacks, err := table.Lacks(translated[0], rulesIn(name.Database))
	if err != nil {
		return nil, refuse(err)
	} else if !lacks {
		return nil, errAlreadyThere
	}
	return notes, d.runOnTable(ctx, constraint.AddTo(name), checkKeys)
}

// database returns one as it is by now, or nil.
func (d *Definer) database(ctx context.Context, name string) (*ddl.Database, error) {
	if d.planned != nil && d.planned.databases[d.databaseID(name)] != nil {
		return d.planned.databases[d.databaseID(name)], nil
	}
	return d.catalog.Database(ctx, name)
}

// applyDatabase makes a database, or changes its defaults. The tables that it has keep theirs.
func (d *Definer) applyDatabase(ctx context.Context, object wire.Object) ([]string, error) {
	sql, err := readDefinition(object)
	if err != nil {
		return nil, err
	}
	database, err := ddl.ParseDatabase(sql)
	if err != nil {
		return nil, refuse(err)
	} else if database.Name != object.Name {
		return nil, refusef("the definition is for %s, which the record doesn't name", database.Name)
	}
	notes, err := d.catalog.Translate(ctx, database.Translate)
	if err != nil {
		return nil, err
	}
	existing, err := d.database(ctx, database.Name)
	switch {
	case err != nil:
		return nil, err
	case existing != nil && (object.Op == wire.Create || len(database.Changes(existing)) == 0):
		return nil, errAlreadyThere
	case d.planned != nil:
		d.planned.databases[d.databaseID(database.Name)] = database
	}
	return notes, d.runner.Run(ctx, Step{SQL: database.SQL(existing)})
}
