package repair

import (
	"context"
	"database/sql"
	"slices"

	"syncpipe/internal/tables"
)

// foresee stops the changes of a located group that the target would refuse
// once the script so far has run.
func (s *session) foresee(ctx context.Context, group []*change) error {
	t := group[0].table
	for _, l := range slices.Concat(t.parents, t.children) {
		if given, taken := moves(group, l.near, (*change).after); len(given)+len(taken) == 0 {
			continue
		}
		// The count would fail without the parent's table. Then so does every row that needs it.
		if parent, err := s.catalog.table(ctx, l.Parent); err != nil {
			return err
		} else if parent != nil {
			s.script.guard(l.ForeignKey)
		}
	}
	if s.stage == knotted && s.script.forecast.overflowed() {
		return nil
	}
	if err := s.foreseeDuplicates(ctx, group); err != nil {
		return err
	}
	if err := s.foreseeOrphans(ctx, group); err != nil || s.stage == cascading {
		return err
	}
	return s.foreseeReferences(ctx, group)
}

func (s *session) foreseeDuplicates(ctx context.Context, group []*change) error {
	t := group[0].table
	s.script.forecast.keys[t.id] = group[0].keyColumns
	for _, index := range t.Unique {
		_, taken := moves(group, index, (*change).after)
		clashes, err := s.kept(ctx, t.place(index), taken, true)
		if err != nil {
			return err
		}
		for _, p := range clashes {
			p.stop(blocked, errTaken(index))
		}
	}
	return nil
}

func (s *session) foreseeOrphans(ctx context.Context, group []*change) error {
	for _, l := range group[0].table.parents {
		_, taken := moves(group, l.near, (*change).after)
		orphans, unsure := partition(slices.DeleteFunc(taken, s.script.forecast.says(offers, l.far)), s.script.forecast.says(frees, l.far))
		missing, err := s.absent(ctx, l.far, unsure)
		if err != nil {
			return err
		}
		for _, p := range slices.Concat(orphans, missing) {
			p.stop(blocked, errOrphan(l))
		}
	}
	return nil
}

func (s *session) foreseeReferences(ctx context.Context, group []*change) error {
	t := group[0].table
	for _, l := range t.children {
		given, _ := moves(group, l.near, (*change).after)
		given = slices.DeleteFunc(given, s.script.forecast.says(offers, t.place(l.near)))
		// A key that is only spelled anew is still the same to its children.
		given = slices.DeleteFunc(given, func(p probe) bool { return p.renames && tables.Subset(l.near, p.keyColumns) })
		adopted, unsure := partition(given, s.script.forecast.says(refers, t.place(l.near)))
		used, err := s.kept(ctx, l.far, unsure, false)
		if err != nil {
			return err
		}
		for _, p := range slices.Concat(adopted, used) {
			p.stop(referenced, errReferenced(p.change, l))
		}
	}
	return nil
}

// kept returns the probes whose values a row has in a place, and would still have.
func (s *session) kept(ctx context.Context, in place, probes []probe, exceptOwn bool) ([]probe, error) {
	key := s.script.forecast.keys[in.table]
	if key == nil {
		return s.present(ctx, in, probes)
	}
	return s.sift(ctx, in, probes, func(some []probe) (found bool, err error) {
		err = s.query(ctx, in.table, selectSQL(tables.SelectList(key), in, tuples(some)), "", func(cells []sql.RawBytes) {
			holder := tables.KeyOf(key, cells)
			own := exceptOwn && len(some) == 1 && holder == some[0].present()
			found = found || !own && !s.script.forecast.has(in.token(vacates, holder))
		})
		return found, err
	})
}
