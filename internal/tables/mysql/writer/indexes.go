package writer

import (
	"context"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
)

// PostponableIndexes returns those of a table that are quicker to build after its rows.
func (t *Target) PostponableIndexes(ctx context.Context, name tables.Name) ([]ddl.Constraint, error) {
	return t.definer.PostponableIndexes(ctx, name)
}

// DropIndexes leaves those that the server needs.
func (t *Target) DropIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error {
	return t.definer.DropIndexes(ctx, name, indexes)
}

// UnbuiltIndexes returns what a killed run has left out of a table that it made from this definition.
func (t *Target) UnbuiltIndexes(ctx context.Context, name tables.Name, definition *ddl.Definition) ([]ddl.Constraint, error) {
	return t.definer.UnbuiltIndexes(ctx, name, definition)
}

// AddIndexes builds those that the table lacks.
func (t *Target) AddIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error {
	if err := t.beforeDefinition(ctx); err != nil {
		return err
	}
	return t.definer.AddIndexes(ctx, name, indexes)
}

// PostponableIndexes returns none: a script that stops half way should leave whole tables.
func (*Script) PostponableIndexes(context.Context, tables.Name) ([]ddl.Constraint, error) {
	return nil, nil
}

// DropIndexes prints the statement.
func (s *Script) DropIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error {
	return s.definer.DropIndexes(ctx, name, indexes)
}

// UnbuiltIndexes is the server's.
func (s *Script) UnbuiltIndexes(ctx context.Context, name tables.Name, definition *ddl.Definition) ([]ddl.Constraint, error) {
	return s.definer.UnbuiltIndexes(ctx, name, definition)
}

// AddIndexes prints the statement.
func (s *Script) AddIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error {
	return s.definer.AddIndexes(ctx, name, indexes)
}
