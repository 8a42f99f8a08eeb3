package repair

import (
	"context"
	"errors"
	"fmt"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/ddl"
	"syncpipe/internal/wire"
)

const noteExists = "already there"

// create carries out a table record.
func (t *Target) create(ctx context.Context, rec wire.Record) (applier.Outcome, error) {
	err := t.createTable(ctx, rec)
	switch {
	case err == nil:
		return applier.Outcome{}, t.script.failure()
	case tables.ErrorNumber(err) == errTableExists, errors.Is(err, errExists):
		t.catalog.forget() // the answer to an earlier try may have been lost
		return applier.Skip(noteExists), nil
	case classify(err) != ofRecord:
		return applier.Outcome{}, err
	case verdictOf(err) == busy:
		return applier.Retry(err), nil
	}
	return applier.Fail(err), nil
}

var errExists = errors.New(noteExists)

func (t *Target) createTable(ctx context.Context, rec wire.Record) error {
	name, definition, err := readDefinition(rec)
	if err != nil {
		return recordError{err}
	}
	id := t.server.Fold(name)
	if schema, err := t.server.Table(ctx, name); err != nil {
		return err
	} else if schema != nil || t.catalog.planned[id] != nil {
		return errExists
	} else if !t.flags.Create {
		return recordError{fmt.Errorf("the target has no table %s; pass --create to make it", name)}
	}
	// Asked first, so that a dry run fails as the real one would.
	if _, err := t.server.Strings(ctx, tables.SQL("SHOW TABLES FROM ", tables.Quote(name.Database), " LIKE ''")); tables.ErrorNumber(err) == errUnknownDatabase {
		return fmt.Errorf("%w; create the database first, for --create makes only tables", err)
	} else if err != nil {
		return err
	}
	definition.Rename(name.Table)
	notes, err := t.translate(ctx, definition)
	if err != nil {
		return err
	}
	statement := tables.SQL(definition.SQL(name.Database))
	if t.script != nil {
		t.script.define(statement)
		t.catalog.planned[id] = definition
	} else if err := t.define(ctx, statement); err != nil {
		return fmt.Errorf("cannot create %s: %w", name, t.server.Wrap(err))
	}
	t.catalog.forget()
	for _, note := range notes {
		t.log.Warn(name.String() + ": " + note)
	}
	return nil
}

func readDefinition(rec wire.Record) (tables.Name, *ddl.Definition, error) {
	record, err := rec.Table()
	if err != nil {
		return tables.Name{}, nil, err
	} else if rec.Op != wire.Create {
		return tables.Name{}, nil, fmt.Errorf("a table can only be created, and the op is %s", rec.Op)
	}
	name, err := tables.ParseName(record.Table)
	if err != nil {
		return name, nil, err
	}
	definition, err := ddl.Parse(string(record.Definition))
	return name, definition, err
}

// translate asks the server about each collation: MariaDB lists only some under their full names.
func (t *Target) translate(ctx context.Context, definition *ddl.Definition) (notes []string, failure error) {
	known := map[string]bool{}
	knows := func(collation string) bool {
		if _, asked := known[collation]; !asked {
			_, err := t.server.Strings(ctx, tables.SQL("SELECT '' COLLATE ", tables.Quote(collation)))
			n := tables.ErrorNumber(err)
			if known[collation] = n != errNoCollation; err != nil && n != errNoCollation && n != errCollationMisfit {
				failure = err
			}
		}
		return known[collation]
	}
	notes = definition.Translate(ddl.Dialect{MariaDB: t.server.MariaDB, Version: t.server.Version, Knows: knows})
	return notes, failure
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
