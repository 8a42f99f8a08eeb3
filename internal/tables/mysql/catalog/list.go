package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl/stored"
)

// An Entry is an object in a list.
type Entry struct {
	Kind stored.Kind
	Name string
	// Table and Event, such as "BEFORE INSERT", are a trigger's.
	Table, Event string
}

// CheckSeesAll fails if a table, a view or a sequence of a database could be hidden from the account.
func (c *Catalog) CheckSeesAll(ctx context.Context, database string) error {
	all, err := c.server.SeesAll(ctx, database)
	if err != nil || all {
		return err
	}
	return c.unusable(fmt.Errorf("the account may not see them all; that takes SELECT on %s.*", database))
}

// Routines lists those of a database. Their kinds include MariaDB's packages. It fails if some could be hidden from the account.
func (c *Catalog) Routines(ctx context.Context, database string, grants mysql.Grants) ([]Entry, error) {
	// Any privilege on routines shows them all, and so does one to read where they are kept.
	keptIn := tables.Name{Database: "mysql", Table: "proc"}
	if !c.server.MariaDB && c.server.Version >= 80000 {
		keptIn = tables.Name{} // only a grant on *.* covers that
	}
	allows := func(privilege string) bool { return grants.Allow(privilege, tables.Name{Database: database}) }
	if !grants.Allow("SELECT", keptIn) && !slices.ContainsFunc([]string{"EXECUTE", "ALTER ROUTINE", "CREATE ROUTINE", "SHOW_ROUTINE", "SHOW CREATE ROUTINE"}, allows) {
		return nil, c.unusable(errors.New("the account may not see them; that takes " + c.routinePrivilege()))
	}
	return c.VisibleRoutines(ctx, database)
}

// VisibleRoutines lists those of a database that the account sees.
func (c *Catalog) VisibleRoutines(ctx context.Context, database string) ([]Entry, error) {
	return c.list(ctx, database, mysql.SQL("SELECT ROUTINE_SCHEMA, LOWER(ROUTINE_TYPE), ROUTINE_NAME, '', '' FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA=").
		Bind(database).Add(" ORDER BY ROUTINE_TYPE, ROUTINE_NAME"))
}

func (c *Catalog) routinePrivilege() string {
	if c.server.MariaDB || c.server.Version < 80000 {
		return "SELECT on mysql.proc"
	}
	return "SHOW_ROUTINE, or SELECT on *.*"
}

// Triggers lists those of a database, in the order in which they fire. It fails if those of one of the tables could be hidden from the account.
func (c *Catalog) Triggers(ctx context.Context, database string, ofTables []string, grants mysql.Grants) ([]Entry, error) {
	for _, table := range ofTables {
		if name := (tables.Name{Database: database, Table: table}); !grants.Allow("TRIGGER", c.server.Fold(name)) {
			return nil, c.unusable(fmt.Errorf("the account may not see them; that takes TRIGGER on %s", name))
		}
	}
	return c.list(ctx, database, mysql.SQL(`SELECT TRIGGER_SCHEMA, 'trigger', TRIGGER_NAME, EVENT_OBJECT_TABLE, CONCAT(ACTION_TIMING, ' ', EVENT_MANIPULATION)
		FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA=`).Bind(database).Add(" ORDER BY 4, 5, ACTION_ORDER"))
}

// list takes a query for the database and the fields of an Entry.
func (c *Catalog) list(ctx context.Context, database string, query *mysql.Statement) ([]Entry, error) {
	rows, err := c.server.Strings(ctx, query)
	var entries []Entry
	for _, row := range rows {
		// information_schema may ignore letter case where the server doesn't.
		if c.server.Fold(tables.Name{Database: row[0]}) == c.server.Fold(tables.Name{Database: database}) {
			entries = append(entries, Entry{Kind: stored.Kind(row[1]), Name: row[2], Table: row[3], Event: row[4]})
		}
	}
	return entries, err
}

// Events lists those of a database. It asks with SHOW, which fails where information_schema would show none.
func (c *Catalog) Events(ctx context.Context, database string) ([]Entry, error) {
	rows, err := c.server.Strings(ctx, mysql.SQL("SHOW EVENTS FROM ", tables.Quote(database)))
	if mysql.CauseOf(err) == tables.Denied {
		return nil, fmt.Errorf("%w; it takes the privilege EVENT", err)
	}
	var entries []Entry
	for _, row := range rows {
		entries = append(entries, Entry{Kind: stored.Event, Name: row[1]})
	}
	return entries, err
}

// CheckNames returns those of the checks in a database, where each must be unique.
func (c *Catalog) CheckNames(ctx context.Context, database string) ([]string, error) {
	rows, err := c.server.Strings(ctx,
		mysql.SQL("SELECT CONSTRAINT_NAME FROM information_schema.TABLE_CONSTRAINTS WHERE CONSTRAINT_TYPE='CHECK' AND CONSTRAINT_SCHEMA=").Bind(database))
	return slices.Concat(rows...), err
}

// HasAccount reports whether a user or a role exists. Only an account that may read mysql.user can tell.
func (c *Catalog) HasAccount(ctx context.Context, user, host string) (bool, error) {
	rows, err := c.server.Strings(ctx, mysql.SQL("SELECT CURRENT_USER()"))
	if err != nil || rows[0][0] == user+"@"+host {
		return err == nil, err
	}
	rows, err = c.server.Strings(ctx, mysql.SQL("SELECT 1 FROM mysql.user WHERE User=").Bind(user).Add(" AND Host=").Bind(host))
	return len(rows) > 0, err
}
