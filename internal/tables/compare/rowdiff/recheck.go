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
	// oldKey is the spelling that a record on its way may give the row's key.
	oldKey tables.Key
}

// Recheck takes the second look at some keys. They need not exist, nor be spelled as either side stores them.
// Nothing is restated for a replica, whose records say how its row was seen.
func Recheck(ctx context.Context, table Table, keys map[tables.Key]Restating, out Output) error {
	found := suspects{source: slices.Sorted(maps.Keys(keys))}
	if slices.ContainsFunc(table.Source.Selection.Key, isText) || table.Replica != nil {
		var err error
		if found, err = asStored(ctx, table, found[source]); err != nil {
			return err
		}
	}
	look := lookFor(table, out)
	defer look.close()
	if direct, ok := look.(*secondLook); ok {
		direct.named = maps.Clone(keys)
		if err := direct.restateRespelled(ctx, found[source]); err != nil {
			return err
		}
	}
	if err := look.at(ctx, found); err != nil {
		return err
	}
	return look.finish(ctx)
}

// asStored lists the rows that match some keys as a first look would, each in its side's spelling.
// Else a spelling that the source no longer has could be taken for a rival of the one that it has.
// The keys themselves go with the target's, whose absence the second look proves.
func asStored(ctx context.Context, table Table, keys []tables.Key) (suspects, error) {
	listed := [2]map[tables.Key]bool{source: {}, target: setOf(keys)}
	sides := readers{source: table.Source.Reader, target: table.Target.Reader}
	err := sides.onBoth(ctx, func(ctx context.Context, side int, reader tables.Reader) error {
		for some := range inQueries(keys) {
			err := reader.Fingerprints(ctx, some, func(f tables.Fingerprint, selected bool) error {
				if selected {
					listed[side][f.Key] = true
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return suspects{source: slices.Sorted(maps.Keys(listed[source])), target: slices.Sorted(maps.Keys(listed[target]))}, err
}

// restateRespelled passes the wish for a restatement on from a key that the source lacks to the target's row that matches it.
func (l *secondLook) restateRespelled(ctx context.Context, inSource []tables.Key) error {
	if !l.keyHasText() {
		return nil
	}
	exists := setOf(inSource)
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(l.named)), func(key tables.Key) bool { return exists[key] || !l.named[key].Row })
	for keys := range inQueries(gone) {
		spellings, err := l.table.Target.Reader.Spellings(ctx, keys)
		if err != nil {
			return err
		}
		for asked, stored := range spellings {
			l.named[stored] = Restating{Row: true, oldKey: asked}
		}
	}
	return nil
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
