package mysql

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
)

// Table returns a table's schema, or nil if there is no such table. It asks
// with SHOW, for information_schema doesn't tell "missing" from "not allowed".
func (s *Server) Table(ctx context.Context, name tables.Name) (*tables.Table, error) {
	columns, err := s.Strings(ctx, SQL("SHOW FULL COLUMNS FROM ", name.Quoted()))
	if IsMissingTable(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parts, err := s.showIndex(ctx, name)
	if err != nil {
		return nil, err
	}
	return newTable(name, columns, parts), nil
}

// newTable takes the rows of SHOW FULL COLUMNS and of SHOW INDEX.
func newTable(name tables.Name, columns, parts [][]string) *tables.Table {
	table := &tables.Table{Name: name, Prefixes: map[int]tables.Prefixes{}}
	for _, row := range columns {
		table.Columns = append(table.Columns, readColumn(row))
	}
	for len(parts) > 0 {
		end := 1
		for end < len(parts) && parts[end][indexName] == parts[0][indexName] {
			end++
		}
		addIndex(table, parts[:end])
		parts = parts[end:]
	}
	return table
}

// The fields of a row of SHOW FULL COLUMNS.
const (
	columnName      = 0
	columnType      = 1
	columnCollation = 2
	columnNull      = 3
	columnExtra     = 6
)

func readColumn(row []string) *tables.Column {
	c := tables.NewColumn(row[columnName], row[columnType], row[columnCollation])
	extra := strings.ToUpper(row[columnExtra])
	c.Nullable = row[columnNull] == "YES"
	c.Stamped = strings.Contains(extra, "ON UPDATE")
	c.Generated = strings.Contains(extra, " GENERATED") // the space keeps out DEFAULT_GENERATED
	return c
}

// The fields of a row of SHOW INDEX.
const (
	indexNonUnique = 1
	indexName      = 2
	indexColumn    = 4
	indexSubPart   = 7
	indexType      = 10
)

// showIndex returns a row for each column of each index.
func (s *Server) showIndex(ctx context.Context, name tables.Name) ([][]string, error) {
	return s.Strings(ctx, SQL("SHOW INDEX FROM ", name.Quoted()))
}

// addIndex takes the rows of SHOW INDEX for one index.
func addIndex(table *tables.Table, parts [][]string) {
	table.Indexes++
	columns, lengths := make([]*tables.Column, len(parts)), make(tables.Prefixes, len(parts))
	for i, part := range parts {
		columns[i] = table.Column(part[indexColumn])
		lengths[i], _ = strconv.Atoi(part[indexSubPart]) // NULL for a whole column
	}
	onExpression := slices.Contains(columns, nil)
	if parts[0][indexNonUnique] != "0" || onExpression {
		return
	}
	if slices.Max(lengths) > 0 {
		table.Prefixes[len(table.Unique)] = lengths
	} else if parts[0][indexName] == "PRIMARY" && parts[0][indexType] == "BTREE" {
		table.SortedBy = columns
	}
	table.Unique = append(table.Unique, columns)
}

// IndexedColumns returns the names of the columns that are in any index of a table.
func (s *Server) IndexedColumns(ctx context.Context, name tables.Name) ([]string, error) {
	parts, err := s.showIndex(ctx, name)
	var names []string
	for _, part := range parts {
		names = append(names, part[indexColumn])
	}
	return names, err
}

// Definition returns a table's CREATE TABLE statement.
func (s *Server) Definition(ctx context.Context, name tables.Name) (string, error) {
	rows, err := s.Strings(ctx, SQL("SHOW CREATE TABLE ", name.Quoted()))
	if err != nil {
		return "", err
	}
	return rows[0][1], nil
}

// EstimateRows returns the server's guess at a table's size, or 0 if it has none.
func (s *Server) EstimateRows(ctx context.Context, name tables.Name) (int64, error) {
	st := SQL("SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA=").Bind(name.Database).Add(" AND TABLE_NAME=").Bind(name.Table)
	rows, err := s.Strings(ctx, st)
	var estimate int64
	for _, row := range rows {
		estimate, _ = strconv.ParseInt(row[0], 10, 64) // NULL for a view
	}
	return estimate, err
}

// Contents is what SHOW TABLES finds in a database.
type Contents struct {
	Tables []tables.Name
	// Versioned counts those of Tables that keep a history.
	Versioned        int64
	Views, Sequences []string
}

// Contents lists a database. For one that doesn't exist, the error's number is UnknownDatabase.
func (s *Server) Contents(ctx context.Context, database string) (Contents, error) {
	return s.ContentsWhere(ctx, database, func(tables.Name) bool { return true })
}

// IsEmpty reports whether nothing was found.
func (c Contents) IsEmpty() bool { return len(c.Tables)+len(c.Views)+len(c.Sequences) == 0 }

// ContentsWhere is Contents for the names that pass a test.
func (s *Server) ContentsWhere(ctx context.Context, database string, wanted func(tables.Name) bool) (Contents, error) {
	rows, err := s.Strings(ctx, SQL("SHOW FULL TABLES FROM ", tables.Quote(database)))
	var contents Contents
	for _, row := range rows {
		name, kind := tables.Name{Database: database, Table: row[0]}, row[1]
		if !wanted(name) {
			continue
		}
		switch kind {
		case "BASE TABLE":
			contents.Tables = append(contents.Tables, name)
		case "SYSTEM VERSIONED":
			contents.Tables = append(contents.Tables, name)
			contents.Versioned++
		case "SEQUENCE":
			contents.Sequences = append(contents.Sequences, name.Table)
		default:
			contents.Views = append(contents.Views, name.Table)
		}
	}
	return contents, err
}

// CountPrograms counts the stored routines and the events of a database.
func (s *Server) CountPrograms(ctx context.Context, database string) (routines, events int64, err error) {
	st := SQL("SELECT (SELECT COUNT(*) FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA=").Bind(database)
	st.Add("), (SELECT COUNT(*) FROM information_schema.EVENTS WHERE EVENT_SCHEMA=").Bind(database).Add(")")
	rows, err := s.Strings(ctx, st)
	if err != nil {
		return 0, 0, err
	}
	routines, _ = strconv.ParseInt(rows[0][0], 10, 64)
	events, _ = strconv.ParseInt(rows[0][1], 10, 64)
	return routines, events, nil
}
