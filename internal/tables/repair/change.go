package repair

import (
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/placement"
	"syncpipe/internal/wire"
)

// A change is a row record, checked against the target's schema.
type change struct {
	table     *tables.LinkedTable // nil if the record names no table of the target
	columnSet *columnSet          // nil if the record is refused for its table or its columns

	line        int64 // of the input
	op          wire.Op
	key, oldKey tables.Key
	values      []wire.Value // one for each of columnSet.written
	generated   []wire.Value // one for each of columnSet.generated
	valuesSize  int          // the most bytes that values add to a statement
	ownUpdate   bool         // one of the values needs an UPDATE for this row alone
	inPart      bool         // the job is split, so other streams have other changes of it
	seen        tables.Seen  // the row as the finder saw it on a replica, or ""

	// copies is nil unless the record has no key. Then key is a digest of the values.
	copies *copyCounts

	// placement is set only for a held record.
	placement placement.Entry

	// A change is "located" once writer.locate has looked up its row, and set these.
	before  tables.Image // the row as it is, or nil
	renames bool         // the row exists under oldKey, and not under key
	asSeen  bool         // the row has proved to be as the finder saw it
	absent  bool         // there is no such row

	// A change is "stopped" once it has a verdict.
	verdict verdict
	reason  error
}

// A verdict says why a change is not made.
type verdict int

const (
	noVerdict  verdict = iota // nothing has stopped it
	needless                  // there was nothing to do
	refused                   // it will never go in
	busy                      // someone else holds a lock
	blocked                   // another row is in its way, or missing
	referenced                // other rows refer to what it would take away
)

// verdictOf returns the verdict for an error that has failed only one statement.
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

// stop gives a change a verdict, unless it has one already.
func (c *change) stop(v verdict, reason error) {
	if c.verdict == noVerdict {
		c.verdict, c.reason = v, reason
	}
}

func (c *change) isStopped() bool { return c.verdict != noVerdict }

// notStopped returns the changes that nothing has stopped.
func notStopped(changes []*change) []*change {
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
	after := c.table.Written(c.before, c.columnSet.written, c.values)
	c.table.Set(after, c.columnSet.generated, c.generated)
	return after
}

// statementOp is the kind of statement that a located change needs. Whether its record says
// create or update, a row that exists is updated, and one that doesn't is inserted.
func (c *change) statementOp() wire.Op {
	switch {
	case c.op == wire.Delete:
		return wire.Delete
	case c.before == nil:
		return wire.Create
	}
	return wire.Update
}

// reset forgets what a transaction that was rolled back has found out.
func (c *change) reset() {
	c.before, c.renames, c.asSeen, c.absent = nil, false, false, false
	c.verdict, c.reason = noVerdict, nil
}

func (c *change) isDelete() bool { return c.op == wire.Delete }

func withoutDeletes(changes []*change) []*change {
	return filter(changes, func(c *change) bool { return !c.isDelete() })
}

func filter(changes []*change, keep func(*change) bool) (kept []*change) {
	for _, c := range changes {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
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
