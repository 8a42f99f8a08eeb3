package mysql

import (
	"context"
	"slices"
	"strconv"

	"syncpipe/internal/tables"
)

// Tables is Table for many tables of one database, in two queries. The account must see all of that database.
//
// information_schema is silent about a table that is missing or broken. So the result has only the
// tables that it describes beyond doubt, and the caller asks Table about the others.
func (s *Server) Tables(ctx context.Context, database string, names []string) (map[tables.Name]*tables.Table, error) {
	// The fields are in the places where SHOW FULL COLUMNS and SHOW INDEX have them.
	columns, err := s.describe(ctx, database, names, "COLUMNS", "COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, '', '', EXTRA", "ORDINAL_POSITION")
	if err != nil {
		return nil, err
	}
	indexes, err := s.describe(ctx, database, names, "STATISTICS",
		"'', NON_UNIQUE, INDEX_NAME, '', COLUMN_NAME, '', '', SUB_PART, '', '', INDEX_TYPE",
		"INDEX_NAME<>'PRIMARY', CAST(INDEX_NAME AS BINARY), SEQ_IN_INDEX")
	if err != nil {
		return nil, err
	}
	found := map[tables.Name]*tables.Table{}
	for name, parts := range indexes {
		if len(columns[name]) > 0 && !hasRivalIndexes(parts) {
			found[name] = newTable(name, columns[name], parts)
		}
	}
	return found, nil
}

// hasRivalIndexes reports whether several indexes beside the primary key are unique.
// Their order decides which is taken as the key, and only SHOW INDEX tells it.
func hasRivalIndexes(parts [][]string) bool {
	var unique []string
	for _, part := range parts {
		if part[indexNonUnique] == "0" && part[indexName] != "PRIMARY" {
			unique = append(unique, part[indexName])
		}
	}
	return len(slices.Compact(unique)) > 1
}

// RowEstimates is EstimateRows for many tables of one database, in one query.
func (s *Server) RowEstimates(ctx context.Context, database string, names []string) (map[tables.Name]int64, error) {
	described, err := s.describe(ctx, database, names, "TABLES", "TABLE_ROWS", "TABLE_NAME")
	estimates := map[tables.Name]int64{}
	for name, rows := range described {
		estimates[name], _ = strconv.ParseInt(rows[0][0], 10, 64) // NULL for a view
	}
	return estimates, err
}

// describe returns the rows that a view of information_schema has for each of some tables.
// The view may ignore letter case where the server doesn't, so they are filed under the names that it gives.
func (s *Server) describe(ctx context.Context, database string, names []string, view, fields, order string) (map[tables.Name][][]string, error) {
	st := SQL("SELECT TABLE_SCHEMA, TABLE_NAME, ", fields, " FROM information_schema.", view, " WHERE TABLE_SCHEMA=").Bind(database)
	st.Add(" AND ").AnyOf("TABLE_NAME", len(names), func(i int) { st.Bind(names[i]) }).Add(" ORDER BY ", order)
	rows, err := s.Strings(ctx, st)
	byTable := map[tables.Name][][]string{}
	for _, row := range rows {
		name := tables.Name{Database: row[0], Table: row[1]}
		byTable[name] = append(byTable[name], row[2:])
	}
	return byTable, err
}
