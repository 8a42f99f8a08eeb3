package mysql

import (
	"context"
	"fmt"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/ddl"
)

// CreateTable makes a table, and returns what it had to change in the definition.
// If the table is there already, the error's cause is Conflict.
func (t *Target) CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	notes, err = t.adapt(ctx, name, definition)
	if err != nil {
		return nil, err
	}
	err = t.define(ctx, tables.SQL(definition.SQL(name.Database)))
	if tables.ErrorNumber(err) == errTableExists {
		return nil, tables.WithCause(tables.Duplicate, err)
	} else if err != nil {
		return nil, classify(fmt.Errorf("cannot create %s: %w", name, t.server.Wrap(err)))
	}
	return notes, nil
}

// adapt makes a definition one for this server and this name.
func (t *Target) adapt(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	// Asked first, so that a dry run fails as the real one would.
	_, err = t.server.Strings(ctx, tables.SQL("SHOW TABLES FROM ", tables.Quote(name.Database), " LIKE ''"))
	if tables.ErrorNumber(err) == errUnknownDatabase {
		err = fmt.Errorf("%w; create the database first, for --create makes only tables", err)
	}
	if err != nil {
		return nil, classify(err)
	}
	definition.Rename(name.Table)
	known := map[string]bool{}
	knows := func(collation string) bool {
		if _, asked := known[collation]; !asked && err == nil {
			known[collation], err = t.hasCollation(ctx, collation)
		}
		return known[collation]
	}
	notes = definition.Translate(ddl.Dialect{MariaDB: t.server.MariaDB, Version: t.server.Version, Knows: knows})
	return notes, classify(err)
}

// hasCollation tries one out, for MariaDB lists only some under their full names.
func (t *Target) hasCollation(ctx context.Context, collation string) (bool, error) {
	_, err := t.server.Strings(ctx, tables.SQL("SELECT '' COLLATE ", tables.Quote(collation)))
	switch tables.ErrorNumber(err) {
	case errNoCollation:
		return false, nil
	case errCollationMisfit: // it is of another character set
		return true, nil
	}
	return err == nil, err
}

// define runs a CREATE TABLE, which may refer to a table that comes after it.
func (t *Target) define(ctx context.Context, statement *tables.Statement) error {
	conn, err := t.server.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Every transaction sets this anew.
	if err := tables.SQL("SET foreign_key_checks=0").Exec(ctx, conn); err != nil {
		return err
	}
	return statement.Exec(ctx, conn)
}
