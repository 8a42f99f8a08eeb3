package rowdiff

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

// A collation may take two spellings for the same key: abc and ABC. If the source has one and the
// target the other, the row needs one update that respells its key. A delete and a create would
// both name that one row, and so could lose it.

// findRespellings fills in how the target spells those of the source's keys that it seems to lack.
func (l *secondLook) findRespellings(ctx context.Context, keys []tables.Key, inTarget *targetRows) error {
	missing := slices.DeleteFunc(slices.Clone(keys), inTarget.has)
	// The target also answers with rows in other spellings. So if it has sent no row, there are none.
	if len(missing) == 0 || len(inTarget.byKey) == 0 {
		return nil
	}
	spellings, err := l.table.Target.Reader.Spellings(ctx, missing)
	if err != nil || len(spellings) == 0 {
		return err
	}
	taken, err := l.spellingsInSource(ctx, missing, spellings)
	if err != nil {
		return err
	}
	inTarget.spellings, inTarget.clashing = map[tables.Key]tables.Key{}, map[tables.Key]bool{}
	keyColumns := l.table.Target.Selection.Key.Own()
	for _, key := range missing {
		spelling, found := spellings[key]
		if !found {
			continue
		}
		if taken[spelling] {
			inTarget.clashing[key] = true
			err := fmt.Errorf("%s can't hold the key %s beside %s: to the target's collation they are the same",
				l.table.Name, key.Fields(keyColumns), spelling.Fields(keyColumns))
			l.out.Fault(RowError{Key: key.Fields(keyColumns), Err: err})
			continue
		}
		inTarget.spellings[key], taken[spelling] = spelling, true
		if err := l.extraKeys.claim(spelling); err != nil {
			return err
		}
	}
	return nil
}

// spellingsInSource returns those of the target's spellings that the source has as rows of their own.
func (l *secondLook) spellingsInSource(ctx context.Context, keys []tables.Key, spellings map[tables.Key]tables.Key) (map[tables.Key]bool, error) {
	var asked []tables.Key
	for _, key := range keys {
		if spelling, found := spellings[key]; found {
			asked = append(asked, spelling)
		}
	}
	inSource := map[tables.Key]bool{}
	err := l.table.Source.Reader.Fingerprints(ctx, asked, func(f tables.Fingerprint, _ bool) error {
		inSource[f.Key] = true
		return nil
	})
	return inSource, err
}

// extraKeys keeps the keys that only the target has until the whole table has been compared.
// Until then, any block may claim one as the old spelling of a key of the source.
type extraKeys struct {
	marks *spill.Sorter
}

// What is noted of a key.
const (
	markExtra byte = iota
	markClaimed
)

func newExtraKeys() *extraKeys { return &extraKeys{marks: spill.NewSorter(spoolMemory)} }

func (e *extraKeys) close() { e.marks.Close() }

func (e *extraKeys) add(keys []tables.Key) error {
	for _, key := range keys {
		if err := e.marks.Add([]byte(key), []byte{markExtra}); err != nil {
			return err
		}
	}
	return nil
}

// claim keeps a key from being deleted, whether it is added before or after.
func (e *extraKeys) claim(key tables.Key) error { return e.marks.Add([]byte(key), []byte{markClaimed}) }

// eachUnclaimed calls visit with a query's worth of keys at a time.
func (e *extraKeys) eachUnclaimed(visit func([]tables.Key) error) error {
	isClaim := func(mark spill.Entry) bool { return mark.Value[0] == markClaimed }
	var keys []tables.Key
	for marks, err := range e.marks.Groups() {
		if err != nil {
			return err
		}
		if slices.ContainsFunc(marks, isClaim) {
			continue
		}
		keys = append(keys, tables.Key(marks[0].Key))
		if len(keys) == tables.KeysPerQuery {
			if err := visit(keys); err != nil {
				return err
			}
			keys = nil
		}
	}
	return visit(keys)
}
