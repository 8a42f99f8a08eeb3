package mysql

// Reset empties a statement, and keeps its memory for the next.
func (s *Statement) Reset() *Statement {
	clear(s.args)
	s.sql, s.args, s.placeholders = s.sql[:0], s.args[:0], s.placeholders[:0]
	return s
}
