package tables

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/mysqld"
)

func backticked(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// execSQL runs statements in no database.
func execSQL(server *mysqld.Server, statements string) error {
	_, err := querySQL(server, "", statements)
	return err
}

// querySQL runs statements on a new connection, and returns what printRows does.
func querySQL(server *mysqld.Server, database, statements string) (string, error) {
	db, err := server.Open(database)
	if err != nil {
		return "", err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), harness.Hung)
	defer cancel()
	return printRows(db.QueryContext(ctx, statements))
}

// printRows gives a line to each row of each result, with a space between its values.
func printRows(rows *sql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var text strings.Builder
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			cells, err := scanCells[sql.NullString](rows)
			if err != nil {
				return "", err
			}
			values := make([]string, len(cells))
			for i, cell := range cells {
				if values[i] = cell.String; !cell.Valid {
					values[i] = "NULL"
				}
			}
			text.WriteString(strings.Join(values, " ") + "\n")
		}
	}
	return text.String(), rows.Err()
}

func scanCells[T any](rows *sql.Rows) ([]T, error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, into := make([]T, len(names)), make([]any, len(names))
	for i := range cells {
		into[i] = &cells[i]
	}
	return cells, rows.Scan(into...)
}

var seqCall = regexp.MustCompile(`\bSEQ\((\d+)\)`)

// expandSeq spells SEQ(N) as a join of digits, since 5.7 has no recursive queries.
func expandSeq(statements string) string {
	const digits = "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4" +
		" UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	return seqCall.ReplaceAllStringFunc(statements, func(call string) string {
		last := seqCall.FindStringSubmatch(call)[1]
		places := len(last)
		if places > 1 && strings.TrimRight(last, "0") == "1" {
			places--
		}
		sum, from := "1", make([]string, places)
		for i := range from {
			sum += fmt.Sprintf("+d%d.d*1%s", i, strings.Repeat("0", i))
			from[i] = fmt.Sprintf("%s d%d", digits, i)
		}
		return fmt.Sprintf("(SELECT %s n FROM %s WHERE %[1]s<=%[3]s ORDER BY 1 LIMIT %[3]s) seq", sum, strings.Join(from, ","), last)
	})
}
