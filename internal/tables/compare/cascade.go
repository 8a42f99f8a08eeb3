package compare

import (
	"context"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/wire"
)

// A stream has no trailer, so apply can't tell that a finder was killed. Under --cascade, the delete
// of a parent would then take along the children that a later record was to move to another parent.
// So the records that can cascade are printed last, after all those that move children.

// A rank is a record's place in the stream.
type rank byte

const (
	// immediate records can't cascade, and are printed as they are found.
	immediate rank = iota
	// movingUpdate is a cascadingUpdate that also moves its own row to another parent.
	movingUpdate
	// cascadingUpdate changes a value that other rows may refer to.
	cascadingUpdate
	cascadingDelete
)

// A cascadeRisk says which changes to one table can cascade. The zero value has none.
type cascadeRisk struct {
	deletesCascade bool
	// referenced are the columns that other rows refer to, and referring those of the table's own foreign keys.
	referenced, referring foreignKeyColumns
}

// foreignKeyColumns are the copied columns that bear on one end of foreign keys.
type foreignKeyColumns struct {
	// inKey says that a column of the table's key is among them. others are the rest.
	inKey  bool
	others tables.Pairs
}

func (c foreignKeyColumns) exist() bool { return c.inKey || len(c.others) > 0 }

func assessCascades(ctx context.Context, p *plan, keys *foreignKeys) (cascadeRisk, error) {
	if p.isNew() {
		return cascadeRisk{}, nil // it gets only creates
	}
	var referenced, referring []string
	for _, key := range keys.byParent[p.id] {
		referenced = append(referenced, key.ParentColumns...)
	}
	for _, key := range keys.byChild[p.id] {
		referring = append(referring, key.ChildColumns...)
	}
	if keys.someHidden { // a key that we can't see could refer to any indexed column
		indexed, err := p.target.server.IndexedColumns(ctx, p.target.selection.Table.Name)
		if err != nil {
			return cascadeRisk{}, err
		}
		referenced = append(referenced, indexed...)
	}
	return cascadeRisk{
		deletesCascade: keys.someHidden || len(referenced) > 0,
		referenced:     columnsAffecting(p, referenced),
		referring:      columnsAffecting(p, referring),
	}, nil
}

// columnsAffecting returns the copied columns whose change may change the target's columns of these names.
// If one of those is generated, that could be any column.
func columnsAffecting(p *plan, names []string) foreignKeyColumns {
	anyGenerated := slices.ContainsFunc(p.target.selection.Table.Columns, func(c *tables.Column) bool {
		return c.Generated && isNamed(names, c)
	})
	var found foreignKeyColumns
	for _, pair := range p.source.selection.Copied {
		if !anyGenerated && !isNamed(names, pair.Other) {
			continue
		}
		if slices.Contains(p.source.selection.Key, pair) {
			found.inKey = true
		} else {
			found.others = append(found.others, pair)
		}
	}
	return found
}

func (r cascadeRisk) rankOf(d rowdiff.Difference) rank {
	if d.Record.Op == wire.Delete && r.deletesCascade {
		return cascadingDelete
	}
	cascades, moves := d.ChangesReferenced, d.ChangesReferring
	if d.Record.OldKey != nil { // it changes the key, and may change any other column
		cascades, moves = r.referenced.exist(), r.referring.exist()
	}
	switch {
	case cascades && moves:
		return movingUpdate
	case cascades:
		return cascadingUpdate
	}
	return immediate
}
