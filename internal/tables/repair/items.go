package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// Identify implements applier.Target. An item is a table's row under one exact
// spelling of its key, so a record with an old_key has two.
func (t *Target) Identify(ctx context.Context, records []wire.Record) ([]applier.Identity, error) {
	identities := make([]applier.Identity, len(records))
	items := make([]applier.Item, 0, len(records))
	var reader rowReader
	var namers []*itemNamer
	for i, rec := range records {
		row, err := reader.readKeys(rec)
		if err != nil {
			continue
		}
		at := slices.IndexFunc(namers, func(n *itemNamer) bool { return n.suits(row) })
		if at < 0 {
			namer, err := t.newItemNamer(ctx, row)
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
		if rec.Op != wire.Delete && sameNames(row.OldKey, row.Key) {
			items = append(items, namers[at].item(row.OldKey))
		}
		identities[i] = slices.Clip(items[first:])
	}
	return identities, nil
}

// An itemNamer makes items of the keys of records that spell one table, and its key's columns, alike.
type itemNamer struct {
	table string
	key   wire.Fields
	// columns are those of the key, or nil if Apply will refuse such records.
	columns []*tables.Column
	// order has the places of the columns, sorted by name.
	order []int
	// prefix starts each item's text with the table and the columns.
	prefix []byte
}

func (t *Target) newItemNamer(ctx context.Context, row wire.Row) (*itemNamer, error) {
	n := &itemNamer{table: row.Table, key: slices.Clone(row.Key)}
	l, err := newLayout(ctx, t.catalogs.current(), wire.Row{Table: row.Table, Key: row.Key})
	if err != nil || l.shape == nil {
		return n, err
	}
	n.columns = l.shape.keyColumns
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
	t.noteKey(l.table.ID, key)
	return n, nil
}

func (n *itemNamer) suits(row wire.Row) bool {
	return n.table == row.Table && sameNames(n.key, row.Key)
}

func (n *itemNamer) item(key wire.Fields) applier.Item {
	text := n.prefix
	for _, i := range n.order {
		text = tables.AppendPacked(text, spell(n.columns[i], key[i].Value))
	}
	return spill.HashOf(text)
}

// noteKey warns, once for a table, of records that name its rows by different
// keys. Which of them are for one row, only the server could tell.
func (t *Target) noteKey(table tables.Name, key string) {
	const warned = ""
	first, known := t.keys[table]
	if !known {
		t.keys[table] = key
	} else if first != key && first != warned {
		t.keys[table] = warned
		t.log.Warn(fmt.Sprintf("records name the rows of %s both by (%s) and by (%s); only those with the same key are kept in order", table, first, key))
	}
}

// readKeys is like read, but may leave out the row's values.
func (r *rowReader) readKeys(rec wire.Record) (wire.Row, error) {
	r.rest, r.key = string(rec.Raw), r.key[:0]
	if r.skip(`{"kind":"row","op":"`) && r.skip(string(rec.Op)) && r.skip(`","table":`) {
		table, ok := r.text()
		if ok && r.skip(`,"key":{`) && r.fields(&r.key) && !strings.Contains(r.rest, "old_key") {
			return wire.Row{Op: rec.Op, Table: table, Key: r.key}, nil
		}
	}
	return rec.Row()
}
