package compare

import (
	"context"
	"fmt"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// coverage names in the summary what the operands reach but the scan doesn't compare.
type coverage struct {
	sink *finder.Sink
	// seen remembers the answers of seesAll.
	seen map[serverDatabase]bool
}

type serverDatabase struct {
	server   *mysql.Server
	database string
}

func newCoverage(sink *finder.Sink) *coverage {
	return &coverage{sink: sink, seen: map[serverDatabase]bool{}}
}

// seesAll is the server's SeesAll, asked once for each database.
func (c *coverage) seesAll(ctx context.Context, server *mysql.Server, database string) (bool, error) {
	if all, known := c.seen[serverDatabase{server, database}]; known {
		return all, nil
	}
	all, err := server.SeesAll(ctx, database)
	if err == nil {
		c.seen[serverDatabase{server, database}] = all
	}
	return all, err
}

// noteHiddenTables says so if db.* may stand for more than the account sees.
func (c *coverage) noteHiddenTables(ctx context.Context, server *mysql.Server, role, database string) error {
	all, err := c.seesAll(ctx, server, database)
	if err != nil || all {
		return err
	}
	c.sink.Warn(fmt.Sprintf("%s: the account has no SELECT on %s.* as a whole, so it may not see all the tables", server.Label, database))
	c.sink.NotCompared(fmt.Sprintf("any tables of %s that the %s's account can't see", database, role))
	return nil
}

// noteHiddenColumns covers what CheckReadable can't: an invisible column that the account may not read.
func (c *coverage) noteHiddenColumns(ctx context.Context, source *mysql.Server, table tables.Name) error {
	wholeDatabase, err := c.seesAll(ctx, source, table.Database)
	if err != nil || wholeDatabase {
		return err
	}
	wholeTable, err := source.SeesWholeTable(ctx, table)
	if err != nil || wholeTable {
		return err
	}
	c.sink.Warn(fmt.Sprintf("%s: the account has its rights on %s column by column, so it may not see all the columns", source.Label, table))
	c.sink.NotCompared(fmt.Sprintf("any columns of %s that the source's account can't see", table))
	return nil
}

func (c *coverage) noteGeneratedColumns(target tables.Name, columns []*tables.Column) {
	for _, column := range columns {
		what := fmt.Sprintf("column %s of %s", column.Name, target)
		c.sink.Warn(what + " is generated in the target, so it is neither compared nor copied")
		c.sink.NotCompared(what)
	}
}

func (c *coverage) noteExtraTables(database string, extra []tables.Name) {
	for _, name := range extra {
		c.sink.Warn(fmt.Sprintf("table %s is only in the target, and is left as it is", name))
	}
	if len(extra) > 0 {
		c.sink.NotCompared(fmt.Sprintf("%s of %s seen only in the target", report.Plural(int64(len(extra)), "table", "tables"), database))
	}
}

// noteOtherObjects names what a database of the source holds beside its tables' present rows.
func (c *coverage) noteOtherObjects(ctx context.Context, source *mysql.Server, database string, contents mysql.Contents) error {
	routines, events, err := source.CountPrograms(ctx, database)
	if mysql.IsRefusal(err) { // as with system tables that await an upgrade
		c.sink.NotCompared("any routines and events of " + database)
	} else if err != nil {
		return err
	}
	note := func(count int64, one, many string) {
		if count > 0 {
			c.sink.NotCompared(report.Plural(count, one, many) + " of " + database)
		}
	}
	note(contents.Views, "view", "views")
	note(contents.Sequences, "sequence", "sequences")
	note(routines, "routine", "routines")
	note(events, "event", "events")
	note(contents.Versioned, "versioned table's history", "versioned tables' history")
	return nil
}
