package compare

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
)

// A side is one of the two tables, with the expressions that are asked of it.
type side struct {
	*tables.Server
	table   *tables.Table
	where   string // in parentheses
	key     []*tables.Column
	ordered []*tables.Column // the key, as bounds have it
	loose   []pair
	// rowHash covers every compared column, strictHash all but the loose ones.
	rowHash, strictHash, keyCRC string
	// linkHashes is set where an update may change a referenced value.
	linkHashes string
}

func newSide(server *tables.Server, table *tables.Table, where string, hash Hash, key, compared []pair) *side {
	s := &side{Server: server, table: table, where: "TRUE", key: owns(key), keyCRC: hash.keyCRC(key), rowHash: hash.row(key, compared, server.MaxPacket)}
	if where != "" {
		s.where = "(" + where + "\n)" // it may end in a comment
	}
	for _, c := range s.key {
		s.ordered = append(s.ordered, c.Ordered())
	}
	s.loose = slices.DeleteFunc(slices.Clone(compared), func(p pair) bool { return !p.loose() })
	s.strictHash = hash.row(key, slices.DeleteFunc(slices.Clone(compared), pair.loose), server.MaxPacket)
	return s
}

// A span is the keys after lo, up to and with hi. "" is an open end.
type span struct {
	lo, hi tables.Key
	empty  bool
}

// cut splits a span after a key.
func (s span) cut(key tables.Key) (head, rest span) {
	return span{lo: s.lo, hi: key}, span{lo: key, hi: s.hi}
}

// selectIn starts a query of the rows in a span.
func (s *side) selectIn(r span, list ...string) *tables.Statement {
	st := tables.SQL("SELECT ", strings.Join(list, ","), " FROM ", s.table.Name.SQL(), " WHERE ", s.where)
	if r.empty {
		return st.Add(" AND FALSE")
	}
	if r.lo != "" {
		st.Add(" AND ").After(s.ordered, r.lo)
	}
	if r.hi != "" {
		st.Add(" AND ").UpTo(s.ordered, r.hi)
	}
	return st
}

// keyList selects a key, and last whether it is lossy, if it can be.
func (s *side) keyList(key []*tables.Column) string {
	if slices.ContainsFunc(s.key, mayLose) {
		return tables.SelectList(key) + "," + lossy(s.key...)
	}
	return tables.SelectList(key)
}

// checkKey takes the cells of keyList. No query could find a lossy key again.
func (s *side) checkKey(cells []sql.RawBytes) error {
	if len(cells) > len(s.key) && string(cells[len(s.key)]) != "0" {
		return fmt.Errorf("%s: the key %s has bytes that don't convert to Unicode and back; correct the row or the column's character set",
			s.table.Name, tables.KeyOf(s.key, cells).Fields(s.key))
	}
	return nil
}

// orderBy qualifies the names, which would else mean the columns of the result.
func (s *side) orderBy(direction string) string {
	parts := make([]string, len(s.key))
	for i, c := range s.key {
		parts[i] = s.table.Name.SQL() + "." + c.SQL() + direction
	}
	return " ORDER BY " + strings.Join(parts, ",")
}

func (s *side) bounds(ctx context.Context, st *tables.Statement) ([]tables.Key, error) {
	var keys []tables.Key
	err := s.Query(ctx, st, func(cells []sql.RawBytes) error {
		keys = append(keys, tables.KeyOf(s.ordered, cells))
		return s.checkKey(cells)
	})
	return keys, err
}

// nth returns the key of a span's nth row, or "" if no row follows that one.
func (s *side) nth(ctx context.Context, r span, n int) (tables.Key, error) {
	keys, err := s.bounds(ctx, s.selectIn(r, s.keyList(s.ordered)).Add(s.orderBy(""), " LIMIT ", strconv.Itoa(n-1), ",2"))
	if err != nil || len(keys) < 2 {
		return "", err
	}
	if keys[0] == r.lo {
		return "", fmt.Errorf("%s: the server sorts the key %s of %s after itself; choose another key with --key", s.Label, r.lo.Fields(s.ordered), s.table.Name)
	}
	return keys[0], nil
}

// cutNear splits a span at one of its own keys, near a bound from the other
// side, which sorts otherwise: the parts then neither overlap nor leave a gap.
func (s *side) cutNear(ctx context.Context, r span, bound tables.Key) (head, rest span, err error) {
	keys, err := s.bounds(ctx, s.selectIn(r, s.keyList(s.ordered)).Add(" AND ").UpTo(s.ordered, bound).Add(s.orderBy(" DESC"), " LIMIT 1"))
	if err != nil || len(keys) == 0 {
		return span{empty: true}, r, err
	}
	head, rest = r.cut(keys[0])
	return head, rest, nil
}
