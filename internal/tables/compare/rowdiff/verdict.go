package rowdiff

import (
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A rowState is a Fingerprint in a form that can be kept and compared.
type rowState struct {
	key tables.Key
	// Two rows are equal if both of these are.
	hash, valueDigest string
	columnSums        string

	referencedHash, referringHash string
}

func stateOf(f tables.Fingerprint, byValue tables.Pairs) rowState {
	return rowState{
		key: f.Key, hash: f.Hash, valueDigest: digestValues(byValue, f.Values), columnSums: f.ColumnSums,
		referencedHash: f.ReferencedHash, referringHash: f.ReferringHash,
	}
}

type targetRow struct {
	state rowState
	short wire.Fields
	// selected says that it meets the target's condition. Only such a row may be deleted.
	selected bool
}

// targetRows is the target's answer for some keys.
type targetRows struct {
	byKey map[tables.Key]targetRow
	// spellings has the target's spelling of each of the source's keys that it spells otherwise.
	spellings map[tables.Key]tables.Key
	// clashing has the source's keys that the target can't hold, since it takes them for another of the source's.
	clashing map[tables.Key]bool
}

func (t *targetRows) has(key tables.Key) bool {
	_, has := t.byKey[key]
	return has
}

// selectedAmong returns those of the keys that have a selected row.
func (t *targetRows) selectedAmong(keys []tables.Key) []tables.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key tables.Key) bool { return !t.byKey[key].selected })
}

// A verdict says which record a row of the source needs.
type verdict struct {
	// op is empty for none.
	op wire.Op
	// oldKey is set for an update that changes the key's spelling.
	oldKey                              tables.Key
	changesReferenced, changesReferring bool
	// row and old are the two rows of an update.
	row rowState
	old targetRow
	// equalAndSelected says that the target has the same row, and that it meets the condition there.
	equalAndSelected bool
	// equal says that the target has the same row. restated marks the update that says so.
	equal, restated bool
}

// judge compares a row of the source with what the target has under its key.
func (t *targetRows) judge(row rowState) verdict {
	inTarget, exists := t.byKey[row.key]
	old := inTarget.state
	switch {
	case t.clashing[row.key]: // this has been reported as a fault
		return verdict{}
	case t.spellings[row.key] != "":
		return verdict{op: wire.Update, oldKey: t.spellings[row.key], row: row, old: t.byKey[t.spellings[row.key]]}
	case !exists:
		return verdict{op: wire.Create}
	case old.hash == row.hash && old.valueDigest == row.valueDigest:
		return verdict{equal: true, equalAndSelected: inTarget.selected}
	}
	return verdict{
		op: wire.Update, row: row, old: inTarget,
		changesReferenced: old.referencedHash != row.referencedHash,
		changesReferring:  old.referringHash != row.referringHash,
	}
}
