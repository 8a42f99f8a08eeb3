package repair

import (
	"context"
	"fmt"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// applyObject carries out an object record.
func (t *Target) applyObject(ctx context.Context, rec wire.Record) error {
	object, err := rec.Object()
	if err != nil {
		return tables.WithCause(tables.Invalid, err)
	}
	what := object.Type + " " + object.Name
	if !t.options.Schema {
		return tables.WithCause(tables.Invalid, fmt.Errorf("the record is for the %s; pass --schema to carry it out", what))
	}
	t.indexes.beforeDefinition(ctx)
	notes, err := t.store.ApplyObject(ctx, object, !t.options.NoForeignKeyChecks)
	for _, note := range notes {
		t.log.Warn(what + ": " + note)
	}
	return err
}
