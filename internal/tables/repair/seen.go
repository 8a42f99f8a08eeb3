package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"syncpipe/internal/tables"
)

var (
	errChangedSince = errors.New("changed since the finder looked")
	errOtherColumns = errors.New(`the record's "seen" was taken from other columns: the table has been altered, or the finder's account sees it otherwise; run the finder again`)
)

// awaitReplication lets a replica catch up before records that may be mere lag.
func (t *Target) awaitReplication(ctx context.Context, changes []*change) error {
	if !slices.ContainsFunc(notStopped(changes), func(c *change) bool { return c.seen == "" }) {
		return nil
	}
	return t.store.AwaitReplication(ctx)
}

// skipChanged stops the located changes whose row is no longer as the finder saw it.
// Replication has written a newer state there than the record holds.
func (w *writer) skipChanged(ctx context.Context, changes []*change) error {
	if w.hasOwnWrites {
		return nil
	}
	check := func(some []*change) error {
		keys := make([]tables.Key, len(some))
		for i, c := range some {
			keys[i] = c.presentKey()
		}
		rows, err := w.tx.Seen(ctx, some[0].table, some[0].columnSet.keyColumns, keys)
		if err != nil {
			return err
		}
		for _, c := range some {
			c.checkSeen(cmp.Or(rows[c.presentKey()], tables.SeenAbsent))
		}
		return nil
	}
	unchecked := filter(notStopped(changes), func(c *change) bool { return c.seen != "" && !c.asSeen })
	keyless, keyed := partition(unchecked, (*change).isKeyless)
	for _, c := range keyless {
		c.checkSeen(tables.SeenCopies(countCopies(c.copies.stored)))
	}
	for _, group := range groups(keyed) {
		for chunk := range tables.Chunks(group, tables.KeysPerQuery, w.maxStatement, keySize) {
			if err := w.bisect(chunk, check); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *change) checkSeen(now tables.Seen) {
	switch {
	case now == c.seen:
		c.asSeen = true
	case now.Comparable(c.seen):
		c.stop(needless, errChangedSince)
	default:
		c.stop(refused, errOtherColumns)
	}
}
