package repair

import (
	"context"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// Identify implements applier.Target. An item is a path, and a record with hard links has several.
func (*Target) Identify(_ context.Context, records []wire.Record) ([]applier.Identity, error) {
	identities := make([]applier.Identity, len(records))
	for i, rec := range records {
		f, err := rec.File()
		if err != nil {
			continue
		}
		for _, spelled := range f.Paths() {
			if path, err := files.CleanPath(spelled); err == nil {
				identities[i] = append(identities[i], spill.HashOf([]byte(path)))
			}
		}
	}
	return identities, nil
}

// Identify implements applier.Target.
func (p Preview) Identify(ctx context.Context, records []wire.Record) ([]applier.Identity, error) {
	return p.Target.Identify(ctx, records)
}
