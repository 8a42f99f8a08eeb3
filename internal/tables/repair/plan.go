package repair

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const (
	maxStatement = 1 << 20
	// The overheads cover quotes, commas, and a key column's name and casts.
	valueOverhead = 16
	keyOverhead   = 128
	// rowsPerUpdate is small because each row walks the CASE from its start.
	rowsPerUpdate = 64
	// rowsPerInsert bounds the memory that narrow rows take as arguments.
	rowsPerInsert = 1000
)

func tupleSize(tuple tables.Key, columns int) int { return 2*len(tuple) + columns*keyOverhead }

type rowID struct {
	table *table
	key   tables.Key
}

// passes cuts changes so that no pass names a row twice. Within one, order is free.
func passes(changes []*change) [][]*change {
	var all [][]*change
	seen, start := make(map[rowID]bool, len(changes)), 0
	for i, c := range changes {
		if seen[rowID{c.table, c.key}] || c.oldKey != "" && seen[rowID{c.table, c.oldKey}] {
			all, start, seen = append(all, changes[start:i]), i, map[rowID]bool{}
		}
		seen[rowID{c.table, c.key}] = true
		if c.oldKey != "" {
			seen[rowID{c.table, c.oldKey}] = true
		}
	}
	return append(all, changes[start:])
}

var errSuperseded = errors.New("superseded by a later record")

// supersede drops the held changes that would undo a later one to the same row.
func supersede(changes []*change) {
	if !slices.ContainsFunc(changes, isHeld) {
		return
	}
	later := map[rowID]bool{}
	for _, c := range slices.Backward(changes) {
		id := rowID{c.table, c.key}
		if isHeld(c) && later[id] {
			c.verdict, c.reason = needless, errSuperseded
		} else if c.verdict != refused {
			later[id] = true
		}
	}
}

func isHeld(c *change) bool { return c.verdict == blocked || c.verdict == referenced }

// groups sorts a pass into changes that can share statements: first deletes,
// which free unique values, children first; then the others, parents first.
func groups(pass []*change) [][]*change {
	type kind struct {
		shape   *shape
		deletes bool
	}
	var all [][]*change
	places := map[kind]int{}
	for _, c := range pass {
		k := kind{c.shape, c.op == wire.Delete}
		at, ok := places[k]
		if !ok {
			at, places[k], all = len(all), len(all), append(all, nil)
		}
		all[at] = append(all[at], c)
	}
	order := func(c *change) int {
		if c.op == wire.Delete {
			return -1 - c.table.depth
		}
		return c.table.depth
	}
	slices.SortStableFunc(all, func(a, b []*change) int { return cmp.Compare(order(a[0]), order(b[0])) })
	return all
}

// chunks cuts items by number and by size. One that is too large comes alone.
func chunks[T any](items []T, most, room int, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(items) > 0 {
			n, used := 1, size(items[0])
			for ; n < min(most, len(items)) && used+size(items[n]) <= room; n++ {
				used += size(items[n])
			}
			if !yield(items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}

func partition[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}
