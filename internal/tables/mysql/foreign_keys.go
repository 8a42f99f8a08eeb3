package mysql

import (
	"context"

	"syncpipe/internal/tables"
)

// Relations returns the foreign keys of a database's tables, or with "", all that the account may see.
func (s *Server) Relations(ctx context.Context, database string) (*tables.Relations, error) {
	relations, err := s.RelationsOn(ctx, s.db, database)
	return relations, s.explain(ctx, err)
}

// RelationsOn is Relations for a caller that holds a Session. Its errors don't name the server.
func (s *Server) RelationsOn(ctx context.Context, link Link, database string) (*tables.Relations, error) {
	st := SQL(`SELECT TABLE_SCHEMA, TABLE_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME,
		COLUMN_NAME, REFERENCED_COLUMN_NAME, ORDINAL_POSITION, CONSTRAINT_NAME
		FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME IS NOT NULL`)
	if database != "" {
		st.Add(" AND TABLE_SCHEMA=").Bind(database)
	}
	st.Add(" ORDER BY CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY), CONSTRAINT_NAME, ORDINAL_POSITION")
	var keys []*tables.ForeignKey
	err := st.Query(ctx, link, func(cells [][]byte) error {
		child := tables.Name{Database: string(cells[0]), Table: string(cells[1])}
		parent := tables.Name{Database: string(cells[2]), Table: string(cells[3])}
		childColumn, parentColumn := string(cells[4]), string(cells[5])
		position, constraint := string(cells[6]), string(cells[7])

		startsKey := position == "1" || len(keys) == 0
		if startsKey {
			keys = append(keys, &tables.ForeignKey{Child: s.Fold(child), Parent: s.Fold(parent), Name: constraint})
		}
		key := keys[len(keys)-1]
		key.ChildColumns = append(key.ChildColumns, childColumn)
		key.ParentColumns = append(key.ParentColumns, parentColumn)
		return nil
	})
	return tables.NewRelations(keys), err
}

// ReadRules gives foreign keys their rules, as far as the server shows them to the account.
func (s *Server) ReadRules(ctx context.Context, relations *tables.Relations) error {
	rows, err := s.Strings(ctx, SQL(`SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE
		FROM information_schema.REFERENTIAL_CONSTRAINTS`))
	for _, row := range rows {
		child, constraint := s.Fold(tables.Name{Database: row[0], Table: row[1]}), row[2]
		for _, key := range relations.From[child] {
			if key.Name == constraint {
				key.OnDelete, key.OnUpdate = tables.Rule(row[3]), tables.Rule(row[4])
			}
		}
	}
	return err
}
