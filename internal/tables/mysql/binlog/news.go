package binlog

import (
	"syncpipe/internal/finder"
	"syncpipe/internal/tables/mysql/replication"
)

// A transaction is what has been read of one, and not yet given.
type transaction struct {
	news
	// start is the end of its first event.
	start replication.LogPosition
	// end is the last position in it, or after it, at which a feed could go on.
	end bookmark
	// commitsXA is the id of the XA transaction that it commits, or "".
	commitsXA string
	// changesDefinitions says that what we know of definitions, the job's or others, may be out of date.
	changesDefinitions bool
}

// news is what some events mean to the job.
type news struct {
	items []finder.Item
	// gaps has the reason for each unit's.
	gaps      map[string]string
	redefined bool
	// weight is roughly the bytes that the items take.
	weight int
}

// add returns the weight that it has added.
func (n *news) add(items []finder.Item) (weight int) {
	const overhead = 48
	for _, item := range items {
		weight += overhead + len(item.Key)
	}
	n.items, n.weight = append(n.items, items...), n.weight+weight
	return weight
}

func (n *news) gap(why string, units ...string) {
	for _, unit := range units {
		if n.gaps == nil {
			n.gaps = map[string]string{}
		}
		n.gaps[unit] = why
	}
}

// merge takes in other news, with its weight.
func (n *news) merge(other *news) {
	n.items, n.weight, n.redefined = append(n.items, other.items...), n.weight+other.weight, n.redefined || other.redefined
	for unit, why := range other.gaps {
		n.gap(why, unit)
	}
}

func (n *news) tell(changes finder.Changes) {
	if len(n.items) > 0 {
		changes.Add(n.items...)
	}
	for unit, why := range n.gaps {
		changes.Gap(unit, why)
	}
	if n.redefined {
		changes.Redefined()
	}
}
