package repair

import (
	"fmt"

	"syncpipe/internal/tables"
)

// A token is values in some columns of a table.
type token struct {
	table   tables.Name
	columns string
	tuple   tables.Key
	role    role
}

// A role is what a change does with a token, and another may wait for.
type role int

const (
	frees   role = iota // it gives up a unique value
	offers              // it makes a value there to refer to
	refers              // it starts referring to a value
	letsGo              // it stops referring to a value
	vacates             // its row, named by the tuple, gives up its values in the columns
)

func (p place) token(r role, tuple tables.Key) token {
	return token{p.table, tables.NameList(p.columns), tuple, r}
}

type waiter struct {
	*change
	reason func() error
}

// stopDependents stops the located changes that can't go in without one that
// is stopped. That only saves tries, one for each link of a chain: it compares
// values as they are spelled, and leaves the rest to the next try's checks.
func stopDependents(changes []*change) {
	supplies, waiting := map[*change][]token{}, map[token][]waiter{}
	for _, group := range groups(changes) {
		t := group[0].table
		supply := func(probes []probe, at place, r role) {
			for _, p := range probes {
				supplies[p.change] = append(supplies[p.change], at.token(r, p.tuple))
			}
		}
		await := func(probes []probe, at place, r role, reason func(*change) error) {
			for _, p := range probes {
				wanted := at.token(r, p.tuple)
				waiting[wanted] = append(waiting[wanted], waiter{p.change, func() error { return reason(p.change) }})
			}
		}
		for _, index := range t.Unique {
			given, taken := moves(group, index, (*change).after)
			supply(given, t.place(index), frees)
			await(taken, t.place(index), frees, func(*change) error { return errTaken(index) })
		}
		for _, l := range t.parents {
			given, taken := moves(group, l.near, (*change).after)
			supply(given, l.far, letsGo)
			await(taken, l.far, offers, func(*change) error { return errOrphan(l) })
		}
		for _, l := range t.children {
			given, taken := moves(group, l.near, (*change).after)
			supply(taken, t.place(l.near), offers)
			await(given, t.place(l.near), letsGo, func(c *change) error { return errReferenced(c, l) })
		}
	}
	stopped, _ := partition(changes, isStopped)
	for ; len(stopped) > 0; stopped = stopped[1:] {
		for _, missing := range supplies[stopped[0]] {
			for _, w := range waiting[missing] {
				if w.verdict == clean {
					w.stop(blocked, w.reason())
					stopped = append(stopped, w.change)
				}
			}
			delete(waiting, missing)
		}
	}
}

func errTaken(index []*tables.Column) error {
	return fmt.Errorf("duplicate entry: another row keeps that value of the unique index on %s", tables.NameList(index))
}
