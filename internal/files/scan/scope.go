package scan

import (
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

// A Scope says which paths a scan looks at.
type Scope struct {
	Rules filter.Rules
	Part  parts.Part
}

// Scope returns the user's rules and part, with the places excluded where one operand lies inside another.
func (o Options) Scope() *Scope {
	scope := &Scope{Rules: o.Rules, Part: o.Part}
	for _, source := range o.Job.Sources {
		for _, dir := range source.Implied() {
			if !o.Rules.Empty() && dir != files.Root {
				scope.Rules.Admit(dir) // rsync applies no rule to them
			}
		}
	}
	for _, path := range o.Job.OffLimits {
		scope.Rules.Forbid(path) // it builds a new list, and leaves that of o as it is
	}
	return scope
}

// IsEverything reports whether no path is left out.
func (s *Scope) IsEverything() bool { return s.Rules.Empty() && s.Part.Whole() }

// ExcludesAnyType reports whether the rules leave out a path on both sides, be it a directory or not.
func (s *Scope) ExcludesAnyType(path string) bool {
	return s.Rules.Excludes(path, false) && s.Rules.Excludes(path, true)
}

// Reaches reports whether the part has a path, or anything below it.
func (s *Scope) Reaches(path string) bool { return s.Part.Whole() || s.Part.Reaches(Position(path)) }

// Owns reports whether a path's record is this part's to print.
func (s *Scope) Owns(path string) bool { return s.Part.Whole() || s.Part.Has(Position(path)) }

// Position returns where a path stands in the order by which a job is split.
func Position(path string) parts.Position {
	if path == files.Root {
		return nil
	}
	return strings.Split(path, "/")
}

// OnlyThisPart returns a Report that drops the records of other parts. An engine
// passes through the directories above its share, and may look at more than it must.
func (s *Scope) OnlyThisPart(report Report) Report {
	if s.Part.Whole() {
		return report
	}
	return Dropping(report, func(path string) bool { return !s.Owns(path) })
}

// Dropping returns a Report that passes on all but the records of some paths.
func Dropping(report Report, drops func(path string) bool) Report {
	return droppingReport{next: report, drops: drops}
}

type droppingReport struct {
	next  Report
	drops func(path string) bool
}

func (r droppingReport) Found(d wire.Difference) error {
	if f, ok := d.(wire.File); ok && r.drops(string(f.Path)) {
		return nil
	}
	return r.next.Found(d)
}

func (r droppingReport) Wants(op wire.Op) bool   { return r.next.Wants(op) }
func (r droppingReport) Scanned(n int64)         { r.next.Scanned(n) }
func (r droppingReport) Fault(err error)         { r.next.Fault(err) }
func (r droppingReport) Warn(message string)     { r.next.Warn(message) }
func (r droppingReport) NotCompared(what string) { r.next.NotCompared(what) }
