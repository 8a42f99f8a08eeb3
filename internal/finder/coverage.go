package finder

import (
	"slices"
	"strings"

	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A Coverage is what the options have a scan compare, and what they have it leave out, in the summary's words.
type Coverage struct {
	Compared, NotCompared []string
	// UnlessSeen are those of NotCompared that give way to what Sink.NotCompared is told, if that starts with the same words.
	UnlessSeen []string
}

// Note puts something on the list that it belongs on.
func (c *Coverage) Note(compared bool, what string) {
	if compared {
		c.Compared = append(c.Compared, what)
	} else {
		c.NotCompared = append(c.NotCompared, what)
	}
}

// Omit notes something that is left out, if it is.
func (c *Coverage) Omit(omitted bool, what string) {
	if omitted {
		c.Note(false, what)
	}
}

// Covers has the summary say what is compared. describe is called at the end, with the number of units.
func (s *Sink) Covers(describe func(units int64) Coverage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.describe = describe
}

// Units hold the figures of each tree, table or index. The Sink counts the records itself.
func (s *Sink) Units() *report.Units { return &s.units }

// coverage joins what the options leave out with what the scan has come upon. The caller holds s.mu.
func (s *Sink) coverage() Coverage {
	var c Coverage
	if s.describe != nil {
		c = s.describe(s.units.Count())
	}
	// "ACLs that the source has" says more than "ACLs".
	c.NotCompared = slices.DeleteFunc(c.NotCompared, func(general string) bool {
		saysMore := func(seen string) bool { return strings.HasPrefix(seen, general+" ") }
		return slices.Contains(c.UnlessSeen, general) && slices.ContainsFunc(s.notCompared, saysMore)
	})
	c.Omit(!s.Wants(wire.Create), "what only the source has (--only)")
	c.Omit(!s.Wants(wire.Update) && !s.dump, "changes to what both sides have (--only)")
	c.Omit(!s.Wants(wire.Delete) && !s.dump, "what only the target has (--only)")
	c.Omit(!s.Part().Whole(), "the other parts")
	if s.scope != nil {
		c.Omit(s.scope.Rechecked != "", "what the list doesn't name (--recheck)")
		c.Omit(s.scope.OnlyChanges, "what has not changed since the last run (--state)")
	}
	c.NotCompared = append(c.NotCompared, s.notCompared...)
	c.Omit(s.moreNotCompared, "and more")
	return c
}

// countInUnit is for a record that is printed.
func (s *Sink) countInUnit(d wire.Difference) {
	if !s.options.CountsUnits {
		return
	}
	if inRound, ok := d.(wire.InRound); ok {
		d = inRound.Difference
	}
	if file, ok := d.(wire.File); ok {
		s.units.OfFile(file).Add(file.Head(), 1, report.BytesToCopy(file))
		return
	}
	const usualLength = 1024
	record := wire.Record{Head: d.Head(), Raw: d.AppendJSON(make([]byte, 0, usualLength))}
	if unit, size := s.units.OfRecord(record); unit != nil {
		unit.Add(record.Head, 1, size)
	}
}
