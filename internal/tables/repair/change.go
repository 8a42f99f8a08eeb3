package repair

import (
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A change is a row record, checked against the target's schema.
type change struct {
	table *tables.LinkedTable // known even if the shape isn't
	shape *shape

	line        int64
	op          wire.Op
	key, oldKey tables.Key
	values      []wire.Value // of shape.written
	generated   []wire.Value // of shape.generated
	valuesSize  int          // at most what they add to a statement
	alone       bool         // it can't share an UPDATE
	inPart      bool         // other changes of the job are in other streams

	// Only a held record has a placement.
	placement placement

	// What locate has found:
	before  tables.Image
	renames bool // the row is there under oldKey
	absent  bool // there is no such row

	verdict verdict
	reason  error
}

// A verdict is what kept a change from being made.
type verdict int

const (
	unstopped  verdict = iota
	needless           // there was nothing to do
	refused            // it will never go in
	busy               // someone else holds a lock
	blocked            // another row is in its way, or missing
	referenced         // other rows refer to what it would take away
)

// verdictOf judges an error whose cause is OfStatement.
func verdictOf(err error) verdict {
	switch tables.CauseOf(err) {
	case tables.Locked:
		return busy
	case tables.Duplicate, tables.Orphaning:
		return blocked
	default:
		return refused
	}
}

// stop keeps the first verdict.
func (c *change) stop(v verdict, reason error) {
	if c.verdict == unstopped {
		c.verdict, c.reason = v, reason
	}
}

func (c *change) isStopped() bool { return c.verdict != unstopped }

// standing returns the changes that nothing has stopped.
func standing(changes []*change) []*change {
	if !slices.ContainsFunc(changes, (*change).isStopped) {
		return changes
	}
	return slices.DeleteFunc(slices.Clone(changes), (*change).isStopped)
}

// presentKey is the key that the row has before the change.
func (c *change) presentKey() tables.Key {
	if c.renames {
		return c.oldKey
	}
	return c.key
}

// after is the row as the change will leave it.
func (c *change) after() tables.Image {
	if c.op == wire.Delete {
		return nil
	}
	after := c.table.Written(c.before, c.shape.written, c.values)
	c.table.Set(after, c.shape.generated, c.generated)
	return after
}

// statementOp is what a located change takes, whatever its record says: a row that is there is updated.
func (c *change) statementOp() wire.Op {
	switch {
	case c.op == wire.Delete:
		return wire.Delete
	case c.before == nil:
		return wire.Create
	}
	return wire.Update
}

func partition(changes []*change, test func(*change) bool) (yes, no []*change) {
	for _, c := range changes {
		if test(c) {
			yes = append(yes, c)
		} else {
			no = append(no, c)
		}
	}
	return yes, no
}
