package repair

import (
	"context"
	"errors"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/placement"
)

// When the order of a chain of rows is unknown, each pass gets in only a few of them, so the whole would take
// quadratic time. These bound the collisions of all passes together. The base lets any short chain finish.
const (
	collisionsPerRecord = 4
	baseCollisions      = 200
)

var errUnknownOrder = errors.New("not written: a unique index on an expression or a generated column stops it, " +
	"and too many others to find their order by trial; drop that index for the repair")

// retryCollisions retries the records that a unique index has stopped, although they went in order.
// That happens because the order is worked out from the values in the records, which don't show
// what an index on an expression or a generated column holds.
//
// It first takes the records backwards, which solves a chain that came the wrong way round.
// What collides even then is tried as one cycle.
func (r *replay) retryCollisions(ctx context.Context, mode tables.TxMode) error {
	r.totalCollisions += r.collisions.Len()
	limit := baseCollisions + collisionsPerRecord*r.records.held.Len()
	if r.totalCollisions > limit {
		return r.takeCollisions(func(collisions *placement.List) error { return r.refuse(ctx, collisions.All(), errUnknownOrder) })
	}
	err := r.takeCollisions(func(collisions *placement.List) error { return r.writeOrdered(ctx, collisions.Backwards(), mode) })
	// A failed try drops the records that it has stopped. Any of the others that collide again are back in the list.
	for try := 0; err == nil && r.collisions.Len() > 0; try++ {
		err = r.takeCollisions(func(collisions *placement.List) error {
			if collisions.Len() < 2 || try >= maxCycleTries {
				return nil
			}
			return r.tryAsCycle(ctx, collisions)
		})
	}
	return err
}

// tryAsCycle counts each record that the try leaves out as one more collision, since finding it has cost as much.
func (r *replay) tryAsCycle(ctx context.Context, collisions *placement.List) error {
	finishedBefore := r.records.finished
	err := r.writeCycles(ctx, collisions.All(), 0)
	r.totalCollisions += collisions.Len() - (r.records.finished - finishedBefore)
	return err
}

func (r *replay) refuse(ctx context.Context, some placement.Selection, reason error) error {
	return r.records.eachPage(ctx, some, func(page []*change) error {
		for _, c := range page {
			c.stop(refused, reason)
		}
		return r.records.resolveAll(page)
	})
}

// takeCollisions hands the list of collisions to a function, and starts an empty one for those that the function meets.
func (r *replay) takeCollisions(write func(*placement.List) error) error {
	collisions := r.collisions
	defer collisions.Close()
	r.collisions = placement.NewList()
	return write(collisions)
}
