package finder

import "syncpipe/internal/wire"

// Comparing names the unit that the status line is about, in a scan that takes one at a time.
func (s *Sink) Comparing(unit string) { s.current.Store(&unit) }

// currentUnit returns what the status line starts with.
func (s *Sink) currentUnit() string {
	if unit := s.current.Load(); unit != nil {
		return wire.Escape(*unit) + ": "
	}
	return ""
}
