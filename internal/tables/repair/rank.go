package repair

import (
	"errors"
	"fmt"

	"syncpipe/internal/applier"
	"syncpipe/internal/wire"
)

// A stage is how far a record has come. Each that fails it passes it on to a later one.
type stage uint32

const (
	streaming stage = iota // the input is still being read
	upserting              // held creates and updates, parents first
	deleting               // deletes from tables that others refer to, children first
	knotted                // what can only go in together
	cascading              // what --cascade allows
)

// depths is the number of ranks in a stage.
const depths = 1 << 16

func stageOf(batch applier.Batch) stage { return stage(batch.Rank / depths) }

func (s stage) rank(depth int) uint32 { return uint32(s)*depths + uint32(depth) }

// A verdict is what kept a change from being made.
type verdict int

const (
	clean      verdict = iota // nothing, so far
	needless                  // there was nothing to do
	refused                   // it will never go in
	busy                      // someone else holds a lock
	blocked                   // another row is in its way, or missing
	referenced                // other rows refer to what it would take away
)

var errNotYet = errors.New("not deleted: a row that others may refer to is deleted last, and the run ended before that")

// postpone stops the changes whose time has not come.
func (t *Target) postpone(changes []*change, now stage) {
	for _, c := range standing(changes) {
		switch {
		case now == cascading && c.inPart:
			c.stop(refused, errors.New("not cascaded: another part may move the rows that refer to this one; when all parts have run, run the job whole"))
		case c.op != wire.Delete:
		case now == streaming && len(c.table.children) > 0:
			c.stop(referenced, errNotYet)
		case now == cascading:
			if name, found := t.pending.below(c.table, t.catalog); found {
				c.stop(referenced, fmt.Errorf("not deleted: an update of %s has failed, and the cascade might take its row", name))
			}
		}
	}
}

// outcomeOf says what becomes of a change after a stage.
func outcomeOf(c *change, now stage, mayCascade bool) applier.Outcome {
	switch c.verdict {
	case clean:
		return applier.Outcome{}
	case needless:
		return applier.Skip(c.reason.Error())
	case refused:
		return applier.Fail(c.reason)
	case busy:
		return applier.Retry(c.reason)
	case blocked, referenced:
	}
	depth := min(c.table.depth, depths-1)
	switch {
	case now == streaming && c.op == wire.Delete:
		return applier.Hold(deleting.rank(depths-1-depth), c.reason)
	case now == streaming:
		return applier.Hold(upserting.rank(depth), c.reason)
	case now == cascading, now == knotted && c.verdict == referenced && mayCascade:
		return applier.Hold(cascading.rank(0), c.reason)
	}
	return applier.Hold(knotted.rank(0), c.reason)
}
