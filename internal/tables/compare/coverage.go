package compare

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/schemadiff"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/catalog"
)

// coverage names in the summary what the operands reach but the scan doesn't compare.
type coverage struct {
	sink *finder.Sink
	// seen remembers the answers of seesAll, which is asked of both servers at once.
	mu   sync.Mutex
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
	c.mu.Lock()
	all, known := c.seen[serverDatabase{server, database}]
	c.mu.Unlock()
	if known {
		return all, nil
	}
	all, err := server.SeesAll(ctx, database)
	if err == nil {
		c.mu.Lock()
		c.seen[serverDatabase{server, database}] = all
		c.mu.Unlock()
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

// mayHideColumns covers what CheckReadable can't: an invisible column that the account may not read.
func (c *coverage) mayHideColumns(ctx context.Context, source *mysql.Server, table tables.Name) (bool, error) {
	wholeDatabase, err := c.seesAll(ctx, source, table.Database)
	if err != nil || wholeDatabase {
		return false, err
	}
	wholeTable, err := source.SeesWholeTable(ctx, table)
	return err == nil && !wholeTable, err
}

func (c *coverage) noteHiddenColumns(source *mysql.Server, table tables.Name) {
	c.sink.Warn(fmt.Sprintf("%s: the account has its rights on %s column by column, so it may not see all the columns", source.Label, table))
	c.sink.NotCompared(fmt.Sprintf("any columns of %s that the source's account can't see", table))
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

// noteDefinitions names what --schema would compare of the tables. It costs one query for each database.
func (c *coverage) noteDefinitions(ctx context.Context, source *mysql.Server, databases []schemadiff.Database) error {
	var counts catalog.Counts
	var tableCount int64
	for _, database := range databases {
		var names []string
		for _, table := range database.Tables {
			names = append(names, source.Fold(tables.Name{Table: table.From}).Table)
		}
		tableCount += int64(len(names))
		err := catalog.New(source).Count(ctx, source.Fold(tables.Name{Database: database.From}).Database, names, &counts)
		if err != nil && !mysql.IsRefusal(err) { // a broken table is told when its turn comes
			return err
		}
	}
	var parts []string
	note := func(count int64, one, many string) {
		if count > 0 {
			parts = append(parts, report.Plural(count, one, many))
		}
	}
	note(counts.Columns, "column", "columns")
	note(counts.Indexes, "index", "indexes")
	note(counts.ForeignKeys, "foreign key", "foreign keys")
	note(counts.Checks, "check", "checks")
	note(counts.Partitions, "partition", "partitions")
	note(counts.Counters, "counter", "counters")
	note(counts.Triggers, "trigger", "triggers")
	hint := "see --schema"
	if len(parts) > 0 {
		hint = strings.Join(parts, ", ") + "; " + hint
	}
	c.sink.NotCompared(fmt.Sprintf("the schema of %s (%s)", report.Plural(tableCount, "table", "tables"), hint))
	return nil
}

// noteOtherObjects names what --schema would compare of a database beside its tables.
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
	note(int64(len(contents.Views)), "view", "views")
	note(int64(len(contents.Sequences)), "sequence", "sequences")
	note(routines, "routine", "routines")
	note(events, "event", "events")
	return nil
}

func (c *coverage) noteHistory(database string, contents mysql.Contents) {
	if contents.Versioned > 0 {
		c.sink.NotCompared(report.Plural(contents.Versioned, "versioned table's history", "versioned tables' history") + " of " + database)
	}
}
