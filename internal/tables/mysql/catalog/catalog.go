// Package catalog reads the definitions that a server has.
//
// What asks for one definition returns nil if there is none. An error about a
// definition that the server has, but that can't be used, has the cause tables.Invalid.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/stored"
)

// A Catalog is for one goroutine. It remembers only what the server is capable of.
type Catalog struct {
	server     *mysql.Server
	collations map[string]bool
}

// New returns the catalog of a server.
func New(server *mysql.Server) *Catalog {
	return &Catalog{server: server, collations: map[string]bool{}}
}

// noSuchObject has the errors for a routine, a trigger and an event that doesn't exist, and for a table that is no view.
var noSuchObject = []int{1305, 1360, 1539, 1347}

// showCreate returns no row for what doesn't exist.
func (c *Catalog) showCreate(ctx context.Context, keyword, quotedName string) ([]string, error) {
	rows, err := c.server.Strings(ctx, mysql.SQL("SHOW CREATE ", keyword, " ", quotedName))
	if mysql.IsMissingTable(err) || slices.Contains(noSuchObject, mysql.ErrorNumber(err)) {
		return nil, nil
	} else if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

func (c *Catalog) unusable(err error) error {
	return tables.WithCause(tables.Invalid, c.server.Wrap(err))
}

// Database returns the definition of one.
func (c *Catalog) Database(ctx context.Context, name string) (*ddl.Database, error) {
	row, err := c.showCreate(ctx, "DATABASE", tables.Quote(name))
	if row == nil {
		return nil, err
	}
	database, err := ddl.ParseDatabase(row[1])
	return database, c.unusable(err)
}

// Table returns the definition of one, and the text that the server gave for it.
func (c *Catalog) Table(ctx context.Context, name tables.Name) (definition *ddl.Definition, text string, err error) {
	row, err := c.showCreate(ctx, "TABLE", name.Quoted())
	if row == nil {
		return nil, "", err
	}
	if definition, err = ddl.Read(row[1]); err != nil {
		return nil, "", c.unusable(fmt.Errorf("it is no table, or its definition can't be read: %w", err))
	}
	return definition, row[1], nil
}

// Sequence returns the definition and the position of one.
func (c *Catalog) Sequence(ctx context.Context, name tables.Name) (*ddl.Sequence, error) {
	if !c.server.MariaDB {
		return nil, nil
	}
	row, err := c.showCreate(ctx, "SEQUENCE", name.Quoted())
	if row == nil {
		return nil, err
	}
	sequence, err := ddl.ParseSequence(row[1])
	if err != nil {
		return nil, c.unusable(err)
	}
	rows, err := c.server.Strings(ctx, mysql.SQL("SELECT next_not_cached_value, cycle_count FROM ", name.Quoted()))
	for _, row := range rows {
		sequence.Position.Next = row[0]
		sequence.Position.Cycles, _ = strconv.ParseUint(row[1], 10, 64) // the column is a count
	}
	return sequence, err
}

// Stored returns a view, a routine, a trigger or an event. A routine that the account may not see counts as missing.
func (c *Catalog) Stored(ctx context.Context, kind stored.Kind, name tables.Name) (*stored.Object, error) {
	row, err := c.showCreate(ctx, kind.Keyword(), name.Quoted())
	if row == nil {
		return nil, err
	}
	// The name comes first. Then there are sql_mode, but for a view; an event's time zone; the statement; and the settings for text.
	var settings stored.Settings
	row = row[1:]
	if kind != stored.View {
		settings.SQLMode, row = &row[0], row[1:]
	}
	if kind == stored.Event {
		settings.TimeZone, row = row[0], row[1:]
	}
	settings.Charset, settings.Collation = row[1], row[2]
	if kind.IsRoutine() {
		settings.DatabaseCollation = row[3]
	}
	if row[0] == "" {
		return nil, c.unusable(errors.New("the account may not read its definition; that takes " + c.routinePrivilege()))
	}
	object, err := stored.Parse(kind, row[0], settings)
	return object, c.unusable(err)
}

// Translate calls a definition's Translate with this server's dialect.
func (c *Catalog) Translate(ctx context.Context, translate func(ddl.Dialect) []string) (notes []string, err error) {
	// A Dialect takes no errors, so the first is kept in err, and ends the asking.
	knows := func(collation string) bool {
		has, asked := c.collations[collation]
		if asked || err != nil {
			return has
		}
		if has, err = c.hasCollation(ctx, collation); err == nil {
			c.collations[collation] = has
		}
		return has
	}
	notes = translate(ddl.Dialect{MariaDB: c.server.MariaDB, Version: c.server.Version, Knows: knows})
	return notes, err
}

// hasCollation tries one out, for MariaDB lists only some under their full names.
func (c *Catalog) hasCollation(ctx context.Context, collation string) (bool, error) {
	_, err := c.server.Strings(ctx, mysql.SQL("SELECT '' COLLATE ", tables.Quote(collation)))
	switch mysql.ErrorNumber(err) {
	case mysql.UnknownCollation:
		return false, nil
	case mysql.CollationMismatch: // it is of another character set
		return true, nil
	}
	return err == nil, err
}
