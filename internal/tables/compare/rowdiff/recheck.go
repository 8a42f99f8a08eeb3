package rowdiff

import (
	"context"
	"maps"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// Restating says which record a key is to get although the sides look equal.
type Restating struct {
	// Row asks for an update if both sides have the row, and Absence for a delete if neither has.
	Row, Absence bool
}

// Recheck takes the second look at some keys. They need not exist, nor be spelled as either side stores them.
// Nothing is restated for a replica, whose records say how its row was seen.
func Recheck(ctx context.Context, table Table, keys map[tables.Key]Restating, out Output) error {
	var look looker
	sorted := slices.Sorted(maps.Keys(keys))
	if table.Replica == nil {
		direct := newSecondLook(table, out)
		direct.named, look = keys, direct
	} else {
		look = newReplicaLook(table, out)
		var err error
		if sorted, err = withStoredSpellings(ctx, table, sorted); err != nil {
			look.close()
			return err
		}
	}
	defer look.close()
	if err := look.at(ctx, suspects{source: sorted}); err != nil {
		return err
	}
	return look.finish(ctx)
}

// withStoredSpellings adds the keys of the rows that match these on either side.
func withStoredSpellings(ctx context.Context, table Table, keys []tables.Key) ([]tables.Key, error) {
	all := setOf(keys)
	for some := range inQueries(keys) {
		for _, side := range []Side{table.Target, table.Source} {
			err := side.Reader.Fingerprints(ctx, some, func(f tables.Fingerprint, _ bool) error {
				all[f.Key] = true
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(all)), nil
}

// furtherExtraKeys returns the keys that may need a delete although no list has named them as the
// target's: those of rows that it spells otherwise than was asked, and those whose absence is to be restated.
func (l *secondLook) furtherExtraKeys(asked []tables.Key, inTarget *targetRows, inSource *sourceRows) []tables.Key {
	var keys []tables.Key
	wasAsked := setOf(asked)
	for key, row := range inTarget.byKey {
		if row.selected && !wasAsked[key] {
			keys = append(keys, key)
		}
	}
	for _, key := range inSource.absent {
		if l.named[key].Absence && !inTarget.has(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// restateAbsence takes keys that neither side has. It passes over one that
// matches a row in another spelling, since a delete could be taken for that row.
func (l *secondLook) restateAbsence(ctx context.Context, keys []tables.Key) error {
	keys = slices.DeleteFunc(keys, func(key tables.Key) bool { return !l.named[key].Absence })
	for _, side := range []Side{l.table.Target, l.table.Source} {
		if len(keys) == 0 || !l.keyHasText() {
			break
		}
		spellings, err := side.Reader.Spellings(ctx, keys)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key tables.Key) bool { return spellings[key] != "" })
	}
	for _, key := range keys {
		record := wire.Row{Op: wire.Delete, Table: l.table.Name, Key: key.Fields(l.table.Target.Selection.Key.Own())}
		if err := l.out.Found(ctx, Difference{Record: record, Restated: true}); err != nil {
			return err
		}
	}
	return nil
}
