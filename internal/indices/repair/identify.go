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
// index that the name leads to. A record that changes the routing names two items.
// One that is faulty, or has nowhere to go, names none: Apply will say what is wrong with it.
func (t *Target) Identify(ctx context.Context, records []wire.Record) ([]applier.Identity, error) {
	identities := make([]applier.Identity, len(records))
	for i, record := range records {
		doc, err := record.DocWithoutSource()
		if err != nil || indices.CheckName(doc.Index) != nil {
			continue
		}
		to, err := t.catalog.find(ctx, cmp.Or(t.options.Rename, doc.Index))
		if indices.Transient(err) {
			return nil, err
		}
		if err == nil && to != nil {
			identities[i] = to.identify(doc)
		}
	}
	return identities, nil
}

func (to *destination) identify(doc wire.Doc) applier.Identity {
	c := &change{doc: doc}
	if err := to.adapt(c); err != nil {
		return nil
	}
	item := func(routing string) applier.Item {
		// Names of indices and types hold no NUL, and the length tells where the id ends.
		return spill.HashOf(fmt.Appendf(nil, "%s\x00%s\x00%d\x00%s%s", to.writeTo, c.docType, len(doc.ID), doc.ID, routing))
	}
	identity := applier.Identity{item(cmp.Or(doc.Routing, doc.Parent))}
	if doc.OldRouting != nil && doc.Op != wire.Delete {
		identity = append(identity, item(*doc.OldRouting))
	}
	return identity
}
