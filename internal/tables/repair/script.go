package repair

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
)

// A script is the SQL of a dry run: one transaction, for the mysql client.
//
// A real run learns from the server's refusals in what order rows can go in. A
// script can't, so it runs with foreign key checks off, and fails before its
// COMMIT if there are more rows without a parent than there were.
type script struct {
	out      io.Writer
	err      error
	forecast *forecast

	started, open bool
	guarded       []*tables.ForeignKey
}

func (s *script) write(text []byte) {
	if s.err == nil {
		_, s.err = s.out.Write(text)
	}
}

func (s *script) say(format string, args ...any) { s.write(fmt.Appendf(nil, format+";\n", args...)) }

// failure returns the first error in writing. A run without a script has none.
func (s *script) failure() error {
	if s == nil || s.err == nil {
		return nil
	}
	return applier.Permanent(s.err)
}

func (s *script) start() {
	if !s.started {
		s.started = true
		s.say("SET NAMES utf8mb4")
		s.say("SET %s, foreign_key_checks=0", strings.Join(tables.Session, ", "))
	}
}

func (s *script) begin() {
	if s.start(); !s.open {
		s.open = true
		s.say("START TRANSACTION")
	}
}

func (s *script) print(st *tables.Statement) {
	s.begin()
	s.write(st.Script())
}

// define prints a CREATE TABLE, which would commit unguarded.
func (s *script) define(st *tables.Statement) {
	s.commit()
	s.start()
	s.write(st.Script())
}

// guard counts the orphans of a foreign key, before the first change that could make one.
func (s *script) guard(key *tables.ForeignKey) {
	if !slices.Contains(s.guarded, key) {
		s.begin()
		s.guarded = append(s.guarded, key)
		s.say("SET @orphans%d=%s", len(s.guarded), countOrphans(key))
	}
}

// admit comes before the statements of a group, and what it returns after them.
func (s *script) admit(group []*change, cascade bool) (done func()) {
	s.forecast.learn(group)
	if !cascade {
		return func() {}
	}
	s.begin()
	s.say("SET foreign_key_checks=1")
	return func() { s.say("SET foreign_key_checks=0") }
}

func (s *script) commit() {
	if !s.open {
		return
	}
	for i, key := range s.guarded {
		s.write([]byte("-- Fails with \"more than 1 row\" if a row has lost its parent.\n"))
		s.say("SET @guard=(SELECT 1 UNION SELECT 2 FROM DUAL WHERE @orphans%d<%s)", i+1, countOrphans(key))
	}
	s.say("COMMIT")
	s.open, s.guarded = false, nil
}

func countOrphans(key *tables.ForeignKey) string {
	var set, joined []string
	for i, name := range key.ChildColumns {
		set = append(set, "c."+tables.Quote(name)+" IS NOT NULL")
		joined = append(joined, "p."+tables.Quote(key.ParentColumns[i])+"=c."+tables.Quote(name))
	}
	return fmt.Sprintf("(SELECT COUNT(*) FROM %s c WHERE %s AND NOT EXISTS (SELECT 1 FROM %s p WHERE %s))",
		key.Child.SQL(), strings.Join(set, " AND "), key.Parent.SQL(), strings.Join(joined, " AND "))
}
