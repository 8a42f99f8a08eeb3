package rowdiff

import (
	"context"
	"slices"

	"syncpipe/internal/tables"
)

// A version is one side's row at one moment. The zero version is no row.
type version struct {
	hash        string
	valueDigest string
	selected    bool
}

func (r *replicaLook) versionOf(side int, f tables.Fingerprint, selected bool) version {
	if side == source && !selected {
		return version{}
	}
	return version{hash: f.Hash, valueDigest: digestValues(r.look.byValue[side], f.Values), selected: selected}
}

// matches reports whether a version of the target needs no record, given one of the source.
func (v version) matches(inSource version) bool {
	if !inSource.selected {
		return !v.selected
	}
	return v.hash == inSource.hash && v.valueDigest == inSource.valueDigest
}

func (r *replicaLook) readVersions(ctx context.Context, side int, keys []tables.Key) (map[tables.Key]version, error) {
	from := [2]Side{source: r.table.Source, target: r.table.Target}[side]
	versions := make(map[tables.Key]version, len(keys))
	err := from.Reader.Fingerprints(ctx, keys, func(f tables.Fingerprint, selected bool) error {
		if side == source && !selected {
			return nil
		}
		if _, repeated := versions[f.Key]; repeated {
			return from.Selection.RepeatedKeyError(f.Key)
		}
		versions[f.Key] = r.versionOf(side, f, selected)
		return nil
	})
	return versions, err
}

// readBothSides drops the suspects that prove equal, and notes which of the others have moved.
// After a wait, a row is also equal if the target has it as the source had it at some moment of that wait.
func (r *replicaLook) readBothSides(ctx context.Context, afterWait bool) error {
	for keys := range inQueries(r.keys()) {
		inTarget, err := r.readVersions(ctx, target, keys)
		if err != nil {
			return err
		}
		inSource, err := r.readVersions(ctx, source, keys)
		if err != nil {
			return err
		}
		for _, key := range keys {
			s, now := r.waiting[key], [2]version{source: inSource[key], target: inTarget[key]}
			isEqual := now[target].matches(now[source])
			if afterWait {
				isEqual = isEqual || now[target].matches(s.last[source]) || slices.ContainsFunc(s.recent, now[target].matches)
				r.noteWait(s, now)
			}
			s.last, s.recent = now, nil
			if isEqual {
				delete(r.waiting, key)
			}
		}
	}
	return nil
}

func (r *replicaLook) noteWait(s *suspect, now [2]version) {
	sourceHasMoved := now[source] != s.last[source] || len(s.recent) > 0
	if sourceHasMoved {
		r.out.SawWrites()
	}
	if sourceHasMoved || now[target] != s.last[target] {
		s.stillFor, s.hasMoved = 0, true
	} else {
		s.stillFor++
	}
}

// busyKeys returns a query's worth of the suspects that have moved.
func (r *replicaLook) busyKeys() []tables.Key {
	moved := slices.DeleteFunc(r.keys(), func(key tables.Key) bool { return !r.waiting[key].hasMoved })
	for keys := range inQueries(moved) {
		return keys
	}
	return nil
}

// sample notes the source's versions of busy rows. A row that never rests can prove equal only to one of these.
func (r *replicaLook) sample(ctx context.Context, keys []tables.Key) error {
	if len(keys) == 0 {
		return nil
	}
	versions, err := r.readVersions(ctx, source, keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		s, now := r.waiting[key], versions[key]
		isNew := now != s.last[source] && !slices.Contains(s.recent, now)
		if isNew && len(s.recent) < maxVersions {
			s.recent = append(s.recent, now)
		}
	}
	return nil
}
