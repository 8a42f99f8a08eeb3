package repair

import (
	"context"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/order"
)

const graphMemory = 48 << 20

// sort lists the records that can go in, in their order: those of transactional tables, and the others.
func (r *replay) sort(ctx context.Context, some selection, mode tables.TxMode, undoable, others *placements) error {
	graph := order.New(graphMemory)
	defer graph.Close()
	err := r.records.eachPage(ctx, some, func(page []*change) error {
		if err := r.mayGoOn(ctx, page); err != nil {
			return err
		}
		err := r.target.transactions.run(ctx, tables.Reading, func(w *writer) error { return addToGraph(ctx, w, graph, page, mode) })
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
		number, transactional := splitGraphID(placed.ID)
		list := others
		if transactional {
			list = undoable
		}
		list.add(placement{number, placed.Level, placed.Cycle})
	}
	return nil
}

// graphID is a record's number, with a last bit for its table's kind of engine.
func graphID(c *change) int64 {
	if c.table.Transactional {
		return c.placement.number<<1 | 1
	}
	return c.placement.number << 1
}

func splitGraphID(id int64) (number int64, transactional bool) { return id >> 1, id&1 == 1 }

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
			clear(rows.referrers) // they are no obstacle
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
