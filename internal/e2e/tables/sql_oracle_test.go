package tables

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"syncpipe/internal/lab/mysqld"
)

// firstDifference reads both tables whole, in the source's columns, and
// describes a row that one holds more often than the other. It returns "" if there is none.
func (p serverPair) firstDifference(database, sourceTable, targetTable string, except []string) (string, error) {
	const listColumns = "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA=DATABASE() AND TABLE_NAME=X'%x' ORDER BY ORDINAL_POSITION"
	names, err := querySQL(p.source, database, fmt.Sprintf(listColumns, sourceTable))
	if err != nil {
		return "", err
	}
	var columns []string
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\n"), "\n") {
		if !slices.Contains(except, name) {
			columns = append(columns, backticked(name))
		}
	}
	query := "SELECT " + strings.Join(columns, ",") + " FROM "
	source, sourceErr := dumpTable(p.source, database, query+backticked(sourceTable))
	target, targetErr := dumpTable(p.target, database, query+backticked(targetTable))
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return "", err
	}
	surplus := map[string]int{}
	for weight, dump := range map[int]tableDump{1: source, -1: target} {
		for _, row := range dump.rows {
			var text strings.Builder
			for i, cell := range row {
				text.WriteString(" " + columns[i] + "=" + spellCell(cell, source.isJSON[i] || target.isJSON[i]))
			}
			surplus[text.String()] += weight
		}
	}
	for _, row := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[row] > 0 {
			return fmt.Sprintf("only the source has%.1000s", row), nil
		} else if surplus[row] < 0 {
			return fmt.Sprintf("only the target has%.1000s", row), nil
		}
	}
	return "", nil
}

type tableDump struct {
	isJSON []bool
	rows   [][]any
}

// dumpTable prepares the query, because the binary protocol carries a float's bits and not its print.
func dumpTable(server *mysqld.Server, database, query string) (dump tableDump, err error) {
	var db *sql.DB
	if db, err = server.Open(database); err != nil {
		return dump, err
	}
	defer db.Close()
	statement, err := db.Prepare(query)
	if err != nil {
		return dump, err
	}
	defer statement.Close()
	rows, err := statement.Query()
	if err != nil {
		return dump, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return dump, err
	}
	for _, t := range types {
		dump.isJSON = append(dump.isJSON, t.DatabaseTypeName() == "JSON")
	}
	for rows.Next() {
		cells, err := scanCells[any](rows)
		if err != nil {
			return dump, err
		}
		dump.rows = append(dump.rows, cells)
	}
	return dump, rows.Err()
}

func spellCell(cell any, isJSON bool) string {
	switch v := cell.(type) {
	case float32:
		return fmt.Sprint(float64(v))
	case []byte:
		if isJSON && json.Valid(v) {
			decoder := json.NewDecoder(strings.NewReader(string(v)))
			decoder.UseNumber()
			var value any
			if decoder.Decode(&value) == nil {
				return spellJSON(value)
			}
		}
		return fmt.Sprintf("%q", v)
	}
	return fmt.Sprint(cell)
}

// spellJSON gives equal values the same text.
func spellJSON(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, fmt.Sprintf("%q:%s", name, spellJSON(v[name])))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, spellJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case json.Number:
		if exact, ok := new(big.Rat).SetString(string(v)); ok {
			return exact.RatString()
		}
	case nil:
		return "null"
	}
	return fmt.Sprintf("%#v", value)
}
