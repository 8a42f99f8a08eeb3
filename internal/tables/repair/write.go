package repair

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

var errGone = errors.New("already gone")

// write makes changes with the server's own checks on, and stops those that fail.
func (t *Target) write(ctx context.Context, changes []*change, now stage) error {
	if len(changes) == 0 {
		return nil
	}
	return t.transact(ctx, session{stage: now}, !t.flags.NoForeignKeyChecks, changes, func(s *session) error {
		for _, pass := range passes(changes) {
			for _, group := range groups(pass) {
				if err := s.writeGroup(ctx, group); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *session) writeGroup(ctx context.Context, group []*change) error {
	group, err := s.insertBlind(ctx, group)
	if err != nil || len(group) == 0 {
		return err
	}
	if err := s.locate(ctx, group); err != nil {
		return err
	}
	if err := s.screen(ctx, standing(group)); err != nil {
		return err
	}
	return s.store(ctx, standing(group))
}

// insertBlind takes a group of creates at its word, and returns those left after the first refusal.
func (s *session) insertBlind(ctx context.Context, group []*change) ([]*change, error) {
	if s.script != nil || slices.ContainsFunc(group, func(c *change) bool { return c.op != wire.Create || c.oldKey != "" }) {
		return group, nil
	}
	for chunk := range chunks(group, rowsPerInsert, s.room(), insertSize) {
		if err := s.insert(ctx, insertSQL(chunk)); err != nil {
			return group, s.survive(ctx, err)
		}
		group = group[len(chunk):]
	}
	return nil, nil
}

func insertSize(c *change) int { return c.size - len(c.keyColumns)*keyOverhead }

func keySize(c *change) int {
	return tupleSize(c.key, len(c.keyColumns)) + tupleSize(c.oldKey, len(c.keyColumns))
}

func updateSize(c *change) int { return c.size + len(c.written)*tupleSize(c.key, len(c.keyColumns)) }

// locate locks the rows of a group, and notes them as they are. A row counts
// only if its key is spelled as in the record: 'ABC' may be another's row than 'abc'.
func (s *session) locate(ctx context.Context, group []*change) error {
	for chunk := range chunks(group, tables.KeysPerQuery, s.room(), keySize) {
		err := s.bisect(ctx, chunk, func(changes []*change) error {
			rows, err := s.read(ctx, changes)
			if err != nil {
				return err
			}
			for _, c := range changes {
				c.renames = rows[c.key] == nil && c.oldKey != "" && rows[c.oldKey] != nil
				c.before = rows[c.present()]
				if s.script != nil {
					s.script.forecast.correct(c)
				}
				if c.op == wire.Delete && c.before == nil {
					c.stop(needless, errGone)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// read returns the rows that changes of one shape may mean.
func (s *session) read(ctx context.Context, changes []*change) (map[tables.Key]image, error) {
	t, key := changes[0].table, changes[0].keyColumns
	var keys []tables.Key
	for _, c := range changes {
		if keys = append(keys, c.key); c.oldKey != "" {
			keys = append(keys, c.oldKey)
		}
	}
	rows := make(map[tables.Key]image, len(changes))
	st := selectSQL(tables.SelectList(slices.Concat(key, t.watched)), t.place(key), keys)
	return rows, s.query(ctx, t.id, st, exclusive, func(cells []sql.RawBytes) {
		row := make(image, len(t.watched))
		for i, cell := range cells[len(key):] {
			if cell != nil {
				row[i] = t.watched[i].Value(string(cell))
			}
		}
		rows[tables.KeyOf(key, cells)] = row
	})
}

// store writes a located group: updates first, for they may free unique values.
func (s *session) store(ctx context.Context, group []*change) error {
	if len(group) == 0 {
		return nil
	}
	if s.script != nil {
		defer s.script.admit(group, s.stage == cascading)()
	}
	if group[0].op == wire.Delete {
		return s.send(ctx, group, tables.KeysPerQuery, keySize, deleteSQL)
	}
	updates, inserts := partition(group, func(c *change) bool { return c.before != nil })
	updates = slices.DeleteFunc(updates, func(c *change) bool { return len(c.assigned()) == 0 })
	single, joint := partition(updates, func(c *change) bool { return c.alone || c.renames })
	if err := s.send(ctx, single, 1, updateSize, updateSQL); err != nil {
		return err
	}
	if err := s.send(ctx, joint, rowsPerUpdate, updateSize, updateSQL); err != nil {
		return err
	}
	return s.send(ctx, inserts, rowsPerInsert, insertSize, insertSQL)
}

func (s *session) send(ctx context.Context, changes []*change, most int, size func(*change) int, spell func([]*change) *tables.Statement) error {
	for chunk := range chunks(changes, most, s.room(), size) {
		if err := s.bisect(ctx, chunk, func(some []*change) error { return s.exec(ctx, spell(some)) }); err != nil {
			return err
		}
	}
	return nil
}
