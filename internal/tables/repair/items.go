package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/fit"
	"syncpipe/internal/tables/repair/rowreader"
	"syncpipe/internal/wire"
)

// Identify implements applier.Target. An item is a table's row under one exact
// spelling of its key, so a record with an old_key names two items.
func (t *Target) Identify(ctx context.Context, records []wire.Record) ([]applier.Identity, error) {
	t.beginRound(ctx)
	identities := make([]applier.Identity, len(records))
	items := make([]applier.Item, 0, len(records))
	var reader rowreader.Reader
	var namers []*itemNamer
	var keyless []int
	for i, rec := range records {
		row, err := reader.ReadKeys(rec)
		if err != nil {
			continue // Apply will say what is wrong with it
		}
		if row.Copies != nil {
			keyless = append(keyless, i)
			continue
		}
		at := slices.IndexFunc(namers, func(n *itemNamer) bool { return n.matches(row) })
		if at < 0 {
			namer, err := t.newItemNamer(ctx, *row)
			if err != nil {
				return nil, forApplier(err)
			}
			at, namers = len(namers), append(namers, namer)
		}
		if namers[at].columns == nil {
			continue
		}
		first := len(items)
		items = append(items, namers[at].item(row.Key))
		hasOldKey := rec.Op != wire.Delete && sameNames(row.OldKey, row.Key)
		if hasOldKey {
			items = append(items, namers[at].item(row.OldKey))
		}
		identities[i] = slices.Clip(items[first:])
	}
	return identities, forApplier(t.identifyKeyless(ctx, records, keyless, identities))
}

// An itemNamer turns keys into items. One serves all the records that name the same table and key columns.
type itemNamer struct {
	table string
	key   wire.Fields
	// columns are those of the key, or nil if Apply will refuse such records.
	columns []*tables.Column
	// order has the positions of the columns, sorted by name, so that the order of a key's fields doesn't matter.
	order []int
	// prefix starts each item's text with the table and the columns.
	prefix []byte
}

func (t *Target) newItemNamer(ctx context.Context, row wire.Row) (*itemNamer, error) {
	n := &itemNamer{table: row.Table, key: slices.Clone(row.Key)}
	l, err := newLayout(ctx, t.catalogs.Current(), wire.Row{Table: row.Table, Key: row.Key})
	if err != nil || l.columnSet == nil {
		return n, err
	}
	n.columns = l.columnSet.keyColumns
	for i := range n.columns {
		n.order = append(n.order, i)
	}
	slices.SortFunc(n.order, func(a, b int) int { return strings.Compare(n.columns[a].Name, n.columns[b].Name) })
	var names []string
	for _, i := range n.order {
		names = append(names, n.columns[i].Quoted())
	}
	key := strings.Join(names, ", ")
	n.prefix = tables.AppendPacked(tables.AppendPacked(make([]byte, 0, 256), l.table.ID.Quoted()), key)
	t.warnOfMixedKeys(l.table.ID, key)
	return n, nil
}

func (n *itemNamer) matches(row *wire.Row) bool {
	return n.table == row.Table && sameNames(n.key, row.Key)
}

func (n *itemNamer) item(key wire.Fields) applier.Item {
	text := n.prefix
	for _, i := range n.order {
		text = tables.AppendPacked(text, fit.Spelling(n.columns[i], key[i].Value))
	}
	return spill.HashOf(text)
}

// warnOfMixedKeys warns, once for a table, if records name its rows by different key columns.
// Only the server could tell which of those records are for the same row, so they are not kept in order.
func (t *Target) warnOfMixedKeys(table tables.Name, key string) {
	const warned = "" // replaces the first key once the warning is out
	first, known := t.firstKeys[table]
	if !known {
		t.firstKeys[table] = key
	} else if first != key && first != warned {
		t.firstKeys[table] = warned
		t.log.Warn(fmt.Sprintf("records name the rows of %s both by (%s) and by (%s); only those with the same key are kept in order", table, first, key))
	}
}
