package finder

import (
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// TakesLines reports whether FoundLines may be called: nothing needs to see the records one by one.
func (s *Sink) TakesLines() bool { return s.tracker == nil && !s.options.Text }

// FoundLines is FoundIn for so many records of a wanted op, which are spelled already and define nothing.
func (s *Sink) FoundLines(unit *report.Tally, op wire.Op, lines []byte, count int) error {
	s.countLines(unit, op, count)
	_, err := s.out.Write(lines)
	return Fatal(err)
}

func (s *Sink) countLines(unit *report.Tally, op wire.Op, count int) {
	unit.AddMany(op, count)
	s.found.AddMany(op, count)
}
