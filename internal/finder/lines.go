package finder

import (
	"bytes"

	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// TakesLines reports whether FoundLines may be called: nothing needs to see the records one by one.
func (s *Sink) TakesLines() bool { return s.tracker == nil && !s.options.Text }

// FoundLines is FoundIn for so many records of a wanted op, which are spelled already and define nothing.
func (s *Sink) FoundLines(unit *report.Tally, op wire.Op, lines []byte, count int) error {
	s.countLines(unit, op, lines, count)
	_, err := s.out.Write(lines)
	return Fatal(err)
}

// countLines takes lines that are all of one table or index.
func (s *Sink) countLines(unit *report.Tally, op wire.Op, lines []byte, count int) {
	unit.AddMany(op, count)
	s.found.AddMany(op, count)
	if !s.options.CountsUnits {
		return
	}
	first, _, _ := bytes.Cut(lines, []byte("\n"))
	if record, err := wire.Parse(first, 0); err == nil {
		s.units.Named(string(record.Unit())).Add(record.Head, count, int64(len(lines)))
	}
}
