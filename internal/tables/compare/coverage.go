package compare

import (
	"context"
	"fmt"
	"strconv"

	"syncpipe/internal/report"
	"syncpipe/internal/tables"
)

// What the operands reach is compared, or named in the summary as not compared.

const (
	errDatabaseDenied  = 1044
	errUnknownDatabase = 1049
	errTableDenied     = 1142
	errNoSuchTable     = 1146
)

// A database is one of a server.
type database struct {
	server *tables.Server
	name   string
}

// seesAll reports whether the account may read every table of a database. Only
// then is it told that a table doesn't exist. Unlike a reading of SHOW GRANTS,
// this takes in roles, patterns and partial revokes.
func (s *Scan) seesAll(ctx context.Context, server *tables.Server, name string) (bool, error) {
	if all, known := s.wholeDatabases[database{server, name}]; known {
		return all, nil
	}
	_, err := server.Strings(ctx, tables.SQL("SELECT 1 FROM ", tables.Name{Database: name, Table: "syncpipe_no_such_table"}.SQL(), " LIMIT 0"))
	number := tables.ErrorNumber(err)
	denied := number == errTableDenied || number == errDatabaseDenied
	if err != nil && !denied && number != errNoSuchTable && number != errUnknownDatabase {
		return false, err
	}
	s.wholeDatabases[database{server, name}] = !denied
	return !denied, nil
}

// noteHiddenTables says so if db.* may stand for more than the account sees.
func (s *Scan) noteHiddenTables(ctx context.Context, server *tables.Server, role, name string) error {
	all, err := s.seesAll(ctx, server, name)
	if err != nil || all {
		return err
	}
	s.sink.Warn(fmt.Sprintf("%s: the account has no SELECT on %s.* as a whole, so it may not see all the tables", server.Label, name))
	s.sink.NotCompared(fmt.Sprintf("any tables of %s that the %s's account can't see", name, role))
	return nil
}

// noteHiddenColumns covers what SELECT * can't: an invisible column that the account may not read.
func (j *job) noteHiddenColumns(ctx context.Context) error {
	name := j.sides[source].table.Name
	if len(j.Columns.Synced) > 0 {
		return nil
	}
	all, err := j.seesAll(ctx, j.Source, name.Database)
	if err != nil || all {
		return err
	}
	// This takes a privilege on the whole table.
	_, err = j.Source.Strings(ctx, tables.SQL("SHOW CREATE TABLE ", name.SQL()))
	if tables.ErrorNumber(err) != errTableDenied {
		return err
	}
	j.sink.Warn(fmt.Sprintf("%s: the account has its rights on %s column by column, so it may not see all the columns", j.Source.Label, name))
	j.sink.NotCompared(fmt.Sprintf("any columns of %s that the source's account can't see", name))
	return nil
}

// noteOtherObjects names what a database of the source holds beside its tables' present rows.
func (s *Scan) noteOtherObjects(ctx context.Context, name string, contents listedTables) error {
	counts, err := s.Source.Strings(ctx, tables.SQL("SELECT (SELECT COUNT(*) FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA=").Bind(name).
		Add("), (SELECT COUNT(*) FROM information_schema.EVENTS WHERE EVENT_SCHEMA=").Bind(name).Add(")"))
	if err != nil && tables.ErrorNumber(err) == 0 {
		return err
	}
	var routines, events int64
	if err != nil { // as with system tables that await an upgrade
		s.sink.NotCompared("any routines and events of " + name)
	} else {
		routines, _ = strconv.ParseInt(counts[0][0], 10, 64)
		events, _ = strconv.ParseInt(counts[0][1], 10, 64)
	}
	for _, kind := range []struct {
		count     int64
		one, many string
	}{
		{contents.views, "view", "views"},
		{contents.sequences, "sequence", "sequences"},
		{routines, "routine", "routines"},
		{events, "event", "events"},
		{contents.versioned, "versioned table's history", "versioned tables' history"},
	} {
		if kind.count > 0 {
			s.sink.NotCompared(report.Plural(kind.count, kind.one, kind.many) + " of " + name)
		}
	}
	return nil
}
