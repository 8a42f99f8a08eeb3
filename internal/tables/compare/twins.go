package compare

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

// A twin is a row of the target whose key is the source's to its collation,
// but is spelled otherwise: abc for ABC. It is one update, and never a delete.

// Marks of a key among a job's doubts.
const (
	markExtra byte = iota
	markTwin
)

// findTwins returns the twin of each key that has one, or "" where the source
// has both spellings, and the target can't.
func (j *job) findTwins(ctx context.Context, keys []tables.Key, stocks map[tables.Key]stock) (map[tables.Key]tables.Key, error) {
	twins := map[tables.Key]tables.Key{}
	missing := slices.DeleteFunc(slices.Clone(keys), func(key tables.Key) bool { _, stocked := stocks[key]; return stocked })
	if len(missing) == 0 || len(stocks) == 0 {
		return twins, nil
	}
	t, s := j.sides[target], j.sides[source]
	// Only the server knows which key a row answers to.
	st := tables.SQL()
	for i, key := range missing {
		st.Separate(i, " UNION ALL ").Add(fmt.Sprint("SELECT ", i, ","), tables.SelectList(t.key), " FROM ", t.table.Name.SQL(), " WHERE ").In("", t.key, key)
	}
	var spellings []tables.Key
	err := t.Query(ctx, st, func(cells []sql.RawBytes) error {
		i, err := number(cells[0])
		if key, twin := missing[i%uint64(len(missing))], tables.KeyOf(t.key, cells[1:]); twin != key {
			twins[key], spellings = twin, append(spellings, twin)
		}
		return err
	})
	if err != nil || len(twins) == 0 {
		return twins, err
	}
	taken := map[tables.Key]bool{}
	err = s.Query(ctx, s.selectKeys(spellings, tables.SelectList(s.key)), func(cells []sql.RawBytes) error {
		taken[tables.KeyOf(s.key, cells)] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	for key, twin := range twins {
		if taken[twin] {
			twins[key] = ""
			j.fault(fmt.Errorf("%s can't hold the key %s beside %s: to the target's collation they are the same",
				j.name, key.Fields(t.key), twin.Fields(t.key)))
			continue
		}
		taken[twin] = true
		if err := j.doubts.Add([]byte(twin), []byte{markTwin}); err != nil {
			return nil, err
		}
	}
	return twins, nil
}

// settleExtra deals with keys that only the target was seen to have. One that
// may be a twin waits for the end of the table, since any block can claim it.
func (j *job) settleExtra(ctx context.Context, keys []tables.Key) error {
	if !j.respellable {
		return j.confirmExtra(ctx, keys)
	}
	for _, key := range keys {
		if err := j.doubts.Add([]byte(key), []byte{markExtra}); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) confirmExtra(ctx context.Context, keys []tables.Key) error {
	for keys := range chunks(keys) {
		if err := j.settle(ctx, keys, target); err != nil {
			return err
		}
	}
	return nil
}

// settleDoubts reports the extra keys that turned out to be no twins.
func (j *job) settleDoubts(ctx context.Context) error {
	var keys []tables.Key
	for marks, err := range j.doubts.Groups() {
		if err != nil {
			return err
		}
		if slices.ContainsFunc(marks, func(e spill.Entry) bool { return e.Value[0] == markTwin }) {
			continue
		}
		if keys = append(keys, tables.Key(marks[0].Key)); len(keys) == tables.KeysPerQuery {
			if err := j.confirmExtra(ctx, keys); err != nil {
				return err
			}
			keys = nil
		}
	}
	return j.confirmExtra(ctx, keys)
}
