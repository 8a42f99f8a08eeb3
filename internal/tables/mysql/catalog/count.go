package catalog

import (
	"context"
	"strconv"

	"syncpipe/internal/tables/mysql"
)

// Counts say how much belongs to the definitions of some tables, as far as the account sees it.
type Counts struct {
	Columns, Indexes, ForeignKeys, Checks, Partitions, Counters, Triggers int64
}

// Count adds to the counts those of one or more tables of a database, in one query.
func (c *Catalog) Count(ctx context.Context, database string, names []string, counts *Counts) error {
	const schema, table = "TABLE_SCHEMA", "TABLE_NAME"
	questions := []struct {
		answer                               *int64
		what, view, schemaColumn, nameColumn string
	}{
		{&counts.Columns, "COUNT(*)", "COLUMNS", schema, table},
		{&counts.Counters, "SUM(EXTRA LIKE '%auto_increment%')", "COLUMNS", schema, table},
		{&counts.Indexes, "SUM(SEQ_IN_INDEX=1)", "STATISTICS", schema, table},
		{&counts.ForeignKeys, "SUM(ORDINAL_POSITION=1 AND REFERENCED_TABLE_NAME IS NOT NULL)", "KEY_COLUMN_USAGE", schema, table},
		{&counts.Checks, "SUM(CONSTRAINT_TYPE='CHECK')", "TABLE_CONSTRAINTS", schema, table},
		{&counts.Partitions, "COUNT(PARTITION_NAME)", "PARTITIONS", schema, table},
		{&counts.Triggers, "COUNT(*)", "TRIGGERS", "EVENT_OBJECT_SCHEMA", "EVENT_OBJECT_TABLE"},
	}
	query := mysql.SQL("SELECT ")
	for i, q := range questions {
		query.Separate(i, ", ").Add("(SELECT ", q.what, " FROM information_schema.", q.view, " WHERE ", q.schemaColumn, "=").Bind(database)
		query.Add(" AND ", q.nameColumn, " IN (")
		for j, name := range names {
			query.Separate(j, ",").Bind(name)
		}
		query.Add("))")
	}
	rows, err := c.server.Strings(ctx, query)
	if err != nil {
		return err
	}
	for i, q := range questions {
		count, _ := strconv.ParseInt(rows[0][i], 10, 64) // the sum of no rows is NULL
		*q.answer += count
	}
	return nil
}
