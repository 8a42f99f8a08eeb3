package rows

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// Session is what the connection that runs a Script or a Read has to set.
const Session = "SET NAMES utf8mb4, time_zone='+00:00', sql_mode='STRICT_ALL_TABLES,ALLOW_INVALID_DATES', foreign_key_checks=0"

// loadedColumn is only in the target, and true in the rows that it starts with.
const loadedColumn = "loaded"

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func names(columns []Column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = quote(c.Name)
	}
	return strings.Join(quoted, ", ")
}

// Definition returns a side's CREATE TABLE.
func (p *Pair) Definition(side Side) string {
	return "CREATE TABLE " + quote(p.Name) + " (\n  " + strings.Join(p.definitions[side], ",\n  ") + "\n)"
}

// Script returns the statements that make and fill a side.
func (p *Pair) Script(side Side) []string {
	if len(p.Rows[side]) == 0 {
		return []string{p.Definition(side)}
	}
	columns, mark := names(p.Columns), ""
	if side == Target {
		columns, mark = columns+", "+loadedColumn, ", TRUE"
	}
	tuples := make([]string, len(p.Rows[side]))
	for i, row := range p.Rows[side] {
		literals := make([]string, len(row))
		for j, v := range row {
			if literals[j] = "NULL"; !v.Null {
				literals[j] = p.Columns[j].literal(v.Text)
			}
		}
		tuples[i] = "(" + strings.Join(literals, ", ") + mark + ")"
	}
	return []string{p.Definition(side), "INSERT INTO " + quote(p.Name) + " (" + columns + ") VALUES\n" + strings.Join(tuples, ",\n")}
}

// Read returns the table's rows in the connection's database.
func (p *Pair) Read(ctx context.Context, conn *sql.Conn) ([]Row, error) {
	selected, cells, into := make([]string, len(p.Columns)), make([]sql.NullString, len(p.Columns)), make([]any, len(p.Columns))
	for i, c := range p.Columns {
		selected[i], into[i] = fmt.Sprintf(c.read, quote(c.Name)), &cells[i]
	}
	// A prepared statement's floats come as their bits.
	statement, err := conn.PrepareContext(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM "+quote(p.Name))
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	result, err := statement.QueryContext(ctx)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var rows []Row
	for result.Next() {
		if err := result.Scan(into...); err != nil {
			return nil, err
		}
		row := make(Row, len(cells))
		for i, cell := range cells {
			if row[i].Null = true; cell.Valid {
				row[i] = p.Columns[i].Parse(cell.String)
			}
		}
		rows = append(rows, row)
	}
	return rows, result.Err()
}

// Survivors counts the target's rows that still have the value they were loaded
// with in a column that the source lacks.
func (p *Pair) Survivors(ctx context.Context, conn *sql.Conn) (n int, err error) {
	err = conn.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+quote(p.Name)+" WHERE "+loadedColumn).Scan(&n)
	return n, err
}
