package mysql

import (
	"context"
	"database/sql"
)

// signature shows a DBA whose statement it is.
const signature = "/* syncpipe */ "

// Exec runs a statement.
func (s *Statement) Exec(ctx context.Context, link Link) error {
	_, err := link.ExecContext(ctx, signature+string(s.sql), s.args...)
	return err
}

// Query runs a statement and calls each for every row. A NULL cell is nil, and
// cells are valid only during the call, which must not wait for anything.
func (s *Statement) Query(ctx context.Context, link Link, each func(cells [][]byte) error) error {
	rows, err := link.QueryContext(ctx, signature+string(s.sql), s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	cells, destinations := make([][]byte, len(names)), make([]any, len(names))
	for i := range cells {
		destinations[i] = (*sql.RawBytes)(&cells[i]) // RawBytes are not copied
	}
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			return err
		}
		if err := each(cells); err != nil {
			return err
		}
	}
	return rows.Err()
}
