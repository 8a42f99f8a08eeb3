package writer

import (
	"context"
	"fmt"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
)

// CreateTable makes a table, and returns what it had to change in the definition.
// If the table is there already, the error's cause is Duplicate.
func (t *Target) CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	if err := t.beforeDefinition(ctx); err != nil {
		return nil, err
	}
	notes, err = t.adapt(ctx, name, definition)
	if err != nil {
		return nil, err
	}
	err = t.define(ctx, mysql.SQL(definition.SQL(name.Database)))
	if mysql.ErrorNumber(err) == mysql.TableExists {
		return nil, tables.WithCause(tables.Duplicate, err)
	} else if err != nil {
		return nil, mysql.Classify(fmt.Errorf("cannot create %s: %w", name, t.server.Wrap(err)))
	}
	return notes, nil
}

// adapt makes a definition one for this server and this name.
func (t *Target) adapt(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	// Asked first, so that a dry run fails as the real one would.
	_, err = t.server.Strings(ctx, mysql.SQL("SHOW TABLES FROM ", tables.Quote(name.Database), " LIKE ''"))
	if mysql.ErrorNumber(err) == mysql.UnknownDatabase {
		err = fmt.Errorf("%w; create the database first, for --create makes only tables", err)
	}
	if err != nil {
		return nil, mysql.Classify(err)
	}
	definition.Rename(name.Table)
	// Translate takes no errors, so the first is kept in err, and ends the asking.
	known := map[string]bool{}
	knows := func(collation string) bool {
		if _, asked := known[collation]; !asked && err == nil {
			known[collation], err = t.hasCollation(ctx, collation)
		}
		return known[collation]
	}
	notes = definition.Translate(ddl.Dialect{MariaDB: t.server.MariaDB, Version: t.server.Version, Knows: knows})
	return notes, mysql.Classify(err)
}

// hasCollation tries one out, for MariaDB lists only some under their full names.
func (t *Target) hasCollation(ctx context.Context, collation string) (bool, error) {
	_, err := t.server.Strings(ctx, mysql.SQL("SELECT '' COLLATE ", tables.Quote(collation)))
	switch mysql.ErrorNumber(err) {
	case mysql.UnknownCollation:
		return false, nil
	case mysql.CollationMismatch: // it is of another character set
		return true, nil
	}
	return err == nil, err
}

// define runs a CREATE TABLE, which may refer to a table that comes after it.
func (t *Target) define(ctx context.Context, statement *mysql.Statement) error {
	session, err := t.server.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Release() // every transaction sets foreign_key_checks anew
	if err := mysql.SQL("SET foreign_key_checks=0").Exec(ctx, session.Link()); err != nil {
		return err
	}
	return statement.Exec(ctx, session.Link())
}
