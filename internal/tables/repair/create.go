package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/wire"
)

var errExists = errors.New("already there")

// define carries out a table or an object record.
func (t *Target) define(ctx context.Context, rec wire.Record) (applier.Outcome, error) {
	// The catalog expires even if there was nothing to do: an earlier try may have done it, and lost the answer.
	defer t.catalogs.Expire()
	carryOut := t.createTable
	if rec.Kind == wire.KindObject {
		carryOut = t.applyObject
	}
	err := carryOut(ctx, rec)
	if err == nil {
		return applier.Outcome{}, nil
	}
	switch tables.CauseOf(err) {
	case tables.Duplicate:
		return applier.Skip(err.Error()), nil
	case tables.Locked:
		return applier.Retry(err), nil
	case tables.Invalid:
		return applier.Fail(err), nil
	default:
		return applier.Outcome{}, err
	}
}

func (t *Target) createTable(ctx context.Context, rec wire.Record) error {
	name, definition, err := readDefinition(rec)
	if err != nil {
		return tables.WithCause(tables.Invalid, err)
	}
	switch schema, err := t.store.Table(ctx, name); {
	case err != nil:
		return err
	case schema != nil && t.options.Schema:
		return cmp.Or(t.indexes.resume(ctx, t.store.FoldName(name), definition), tables.WithCause(tables.Duplicate, errExists))
	case schema != nil:
		return tables.WithCause(tables.Duplicate, errExists)
	case !t.options.Create && !t.options.Schema:
		return tables.WithCause(tables.Invalid, fmt.Errorf("the target has no table %s; pass --create to make it", name))
	}
	t.indexes.beforeDefinition(ctx)
	notes, err := t.store.CreateTable(ctx, name, definition)
	for _, note := range notes {
		t.log.Warn(name.String() + ": " + note)
	}
	if errors.Is(err, tables.ErrNoDatabase) && !t.options.Schema {
		return fmt.Errorf("%w, or run the whole job with --schema", err)
	}
	if err == nil && t.options.Schema {
		t.indexes.watch(t.store.FoldName(name))
	}
	return err
}

func readDefinition(rec wire.Record) (tables.Name, *ddl.Definition, error) {
	record, err := rec.Table()
	if err != nil {
		return tables.Name{}, nil, err
	} else if rec.Op != wire.Create {
		return tables.Name{}, nil, fmt.Errorf("a table can only be created, and the op is %s", rec.Op)
	}
	name, err := tables.ParseName(record.Table)
	if err != nil {
		return name, nil, err
	}
	definition, err := ddl.Parse(string(record.Definition))
	return name, definition, err
}
