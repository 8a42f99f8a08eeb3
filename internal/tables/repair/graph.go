package repair

import (
	"context"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
	"syncpipe/internal/tables/repair/placement"
)

const graphMemory = 48 << 20

// sort works out which of some records can go in, and in what order. It adds them
// to one of two lists, by whether their table can roll back.
func (r *replay) sort(ctx context.Context, some placement.Selection, mode tables.TxMode, transactional, nonTransactional *placement.List) error {
	graph := order.New(graphMemory)
	defer graph.Close()
	err := r.records.eachPage(ctx, some, func(page []*change) error {
		if err := r.beforeTransaction(ctx, page); err != nil {
			return err
		}
		err := r.transactions.run(ctx, tables.Reading, func(w *writer) error { return addToGraph(ctx, w, graph, page, mode) })
		if err != nil {
			return err
		}
		return r.records.resolveStopped(page)
	})
	if err != nil {
		return err
	}
	if err := graph.Reject(); err != nil {
		return tables.WithCause(tables.Fatal, err)
	}
	for placed, err := range graph.Sort() {
		if err != nil {
			return tables.WithCause(tables.Fatal, err)
		}
		number, canRollBack := splitGraphID(placed.ID)
		list := nonTransactional
		if canRollBack {
			list = transactional
		}
		list.Add(placement.Entry{Number: number, Level: placed.Level, Cycle: placed.Cycle})
	}
	return nil
}

// graphID packs a record's number together with one bit that says whether its table is transactional.
func graphID(c *change) int64 {
	if c.table.Transactional {
		return c.placement.Number<<1 | 1
	}
	return c.placement.Number << 1
}

func splitGraphID(id int64) (number int64, transactional bool) { return id >> 1, id&1 == 1 }

// addToGraph looks up the rows of a page, and adds the effects of its changes to the graph.
func addToGraph(ctx context.Context, w *writer, graph *order.Graph, page []*change, mode tables.TxMode) error {
	if err := w.locate(ctx, page); err != nil {
		return err
	}
	return w.bisect(page, func(changes []*change) error {
		effects, err := foldedEffects(ctx, w.tx, changes)
		if err != nil {
			return err
		}
		rows, err := takeTally(ctx, w.tx, effects)
		if err != nil {
			return err
		}
		if mode == tables.Cascading {
			clear(rows.referrers) // the cascade deals with the children, so they hold up no parent
		}
		for i, c := range changes {
			var all []order.Effect
			for _, e := range effects[i] {
				all = append(all, order.Effect{
					Action: e.action, Value: e.id, Unique: e.constraint.Kind == tables.UniqueIndex,
					Holders: rows.holders[e.id], Referrers: rows.referrers[e.id],
				})
			}
			graph.Add(graphID(c), all)
		}
		return nil
	})
}
