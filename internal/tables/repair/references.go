package repair

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

func errReferenced(c *change, l link) error {
	if c.op == wire.Delete {
		return fmt.Errorf("not deleted: the row is still referenced by %s (%s); delete or move those rows, or see --cascade", l.Child, tables.NameList(l.far.columns))
	}
	return fmt.Errorf("not updated: its old %s is still referenced by %s (%s); update those rows too, or see --cascade",
		tables.NameList(l.near), l.Child, tables.NameList(l.far.columns))
}

func errOrphan(l link) error {
	return fmt.Errorf("a foreign key fails: %s has no row for the value of %s", l.Parent, tables.NameList(l.near))
}

// screen stops the changes of a located group that would set off a foreign
// key's action, which the server would carry out without a word.
func (s *session) screen(ctx context.Context, group []*change) error {
	switch {
	case len(group) == 0:
		return nil
	case s.script != nil:
		return s.foresee(ctx, group)
	case s.stage == cascading:
		return nil
	}
	for _, l := range group[0].table.children {
		given, _ := moves(group, l.near, (*change).after)
		used, err := s.present(ctx, l.far, given)
		if err != nil {
			return err
		}
		for _, p := range used {
			p.stop(referenced, errReferenced(p.change, l))
		}
	}
	return nil
}

// verify stops the changes of a group, written with the server's checks off,
// that have left a row without its parent.
func (s *session) verify(ctx context.Context, group []*change) error {
	if len(group) == 0 || len(group[0].table.parents)+len(group[0].table.children) == 0 {
		return nil
	}
	after, err := s.reread(ctx, group)
	if err != nil {
		return err
	}
	t := group[0].table
	for _, l := range t.parents {
		_, taken := moves(group, l.near, after)
		orphans, err := s.absent(ctx, l.far, taken)
		if err != nil {
			return err
		}
		for _, p := range orphans {
			p.stop(blocked, errOrphan(l))
		}
	}
	for _, l := range t.children {
		given, _ := moves(group, l.near, after)
		lost, err := s.absent(ctx, t.place(l.near), given)
		if err != nil {
			return err
		}
		used, err := s.present(ctx, l.far, lost)
		if err != nil {
			return err
		}
		for _, p := range used {
			p.stop(referenced, errReferenced(p.change, l))
		}
	}
	return nil
}

var errRespelled = errors.New("the target stores the key in another spelling, so its foreign keys can't be checked")

// reread returns the rows as they were stored, with what defaults and triggers have put there.
func (s *session) reread(ctx context.Context, group []*change) (func(*change) image, error) {
	stored := map[*change]image{}
	after := func(c *change) image { return stored[c] }
	if group[0].op == wire.Delete {
		return after, nil
	}
	for chunk := range chunks(group, tables.KeysPerQuery, s.room(), keySize) {
		rows, err := s.read(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, c := range chunk {
			if stored[c] = rows[c.key]; rows[c.key] == nil {
				c.stop(refused, errRespelled)
			}
		}
	}
	return after, nil
}

// present returns the probes whose values some row has in a place.
func (s *session) present(ctx context.Context, in place, probes []probe) ([]probe, error) {
	return s.sift(ctx, in, probes, func(some []probe) (found bool, err error) {
		st := selectSQL("1", in, tuples(some)).Add(" LIMIT 1")
		err = s.query(ctx, in.table, st, shared, func([]sql.RawBytes) { found = true })
		return found, err
	})
}

// absent returns the other probes. The rows that it finds stay locked.
func (s *session) absent(ctx context.Context, in place, probes []probe) ([]probe, error) {
	found := map[tables.Key]bool{}
	isFound := func(p probe) bool { return found[p.tuple] }
	_, err := s.sift(ctx, in, probes, func(some []probe) (bool, error) {
		st := selectSQL(tables.SelectList(in.columns), in, tuples(some))
		return false, s.query(ctx, in.table, st, shared, func(cells []sql.RawBytes) { found[tables.KeyOf(in.columns, cells)] = true })
	})
	if err != nil {
		return nil, err
	}
	// Only the server knows which of the rest a collation takes as equal.
	probes = slices.DeleteFunc(probes, isFound)
	alike, err := s.present(ctx, in, probes)
	for _, p := range alike {
		found[p.tuple] = true
	}
	return slices.DeleteFunc(probes, isFound), err
}

// sift returns the probes that pass a test, which says whether any of several does.
func (s *session) sift(ctx context.Context, in place, probes []probe, test func([]probe) (bool, error)) ([]probe, error) {
	var hits []probe
	queue := slices.Collect(chunks(probes, tables.KeysPerQuery, s.room(), func(p probe) int { return tupleSize(p.tuple, len(in.columns)) }))
	for ; len(queue) > 0; queue = queue[1:] {
		some := queue[0]
		switch hit, err := test(some); {
		case tables.ErrorNumber(err) == errNoSuchTable, tables.ErrorNumber(err) == errUnknownDatabase:
			return nil, nil // a foreign key may name a table that isn't there
		case err != nil:
			if fatal := s.survive(ctx, err); fatal != nil {
				return nil, fatal
			}
			for _, p := range slices.Concat(queue...) {
				p.stop(verdictOf(err), err)
			}
			return hits, nil
		case hit && len(some) == 1:
			hits = append(hits, some[0])
		case hit:
			queue = append(queue, some[:len(some)/2], some[len(some)/2:])
		}
	}
	return hits, nil
}

func tuples(probes []probe) []tables.Key {
	keys := make([]tables.Key, len(probes))
	for i, p := range probes {
		keys[i] = p.tuple
	}
	return keys
}
