package repair

import (
	"cmp"
	"context"
	"fmt"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// Identify implements applier.Target. An item is an id under one routing, in the
// index that the name leads to. A change of routing has two.
func (t *Target) Identify(ctx context.Context, records []wire.Record) ([]applier.Identity, error) {
	identities := make([]applier.Identity, len(records))
	for i, rec := range records {
		doc, err := rec.DocWithoutSource()
		if err != nil || doc.Index == "" || indices.CheckName(doc.Index) != nil {
			continue
		}
		to, err := t.catalog.find(ctx, cmp.Or(t.config.Rename, doc.Index))
		if transient(err) {
			return nil, err
		}
		c := &change{Doc: doc}
		if err != nil || to == nil || to.address(c) != nil {
			continue
		}
		identities[i] = applier.Identity{to.item(c, cmp.Or(doc.Routing, doc.Parent))}
		if doc.OldRouting != nil && doc.Op != wire.Delete {
			identities[i] = append(identities[i], to.item(c, *doc.OldRouting))
		}
	}
	return identities, nil
}

func (to *destination) item(c *change, routing string) applier.Item {
	// Names of indices and types hold no NUL, and the length tells where the id ends.
	return spill.HashOf(fmt.Appendf(nil, "%s\x00%s\x00%d\x00%s%s", to.intake, c.docType, len(c.ID), c.ID, routing))
}
