package mysql

import (
	"context"
	"database/sql"
)

// NamedRows returns a small result by the names of its columns, with "" for NULL.
// It is for SHOW statements, whose columns differ from release to release.
func (s *Server) NamedRows(ctx context.Context, statement string) ([]map[string]string, error) {
	rows, err := s.db.QueryContext(ctx, signature+statement)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	cells, destinations := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		destinations[i] = &cells[i]
	}
	var result []map[string]string
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			return nil, s.explain(ctx, err)
		}
		row := make(map[string]string, len(names))
		for i, name := range names {
			row[name] = cells[i].String
		}
		result = append(result, row)
	}
	return result, s.explain(ctx, rows.Err())
}
