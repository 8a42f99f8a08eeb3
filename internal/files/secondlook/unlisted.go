// Package secondlook proves that a source lacks a path before its delete is printed.
//
// A directory's listing is no proof: it can miss a name that is being replaced
// while it is read. So the source is asked once more, by name.
//
// The walker has each directory open, so it asks for the names in OnlyInTarget
// itself. The rsync engine sees only finished deletes, and hands them to Deletes.
package secondlook

import (
	"slices"
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/files/scan"
)

// OnlyInTarget returns the names of the target's listing that no source has
// listed, and which therefore need a second look. Each source's names are sorted.
func OnlyInTarget(target []string, sources [][]string) []string {
	var unlisted []string
	for _, name := range target {
		lists := func(source []string) bool {
			_, found := slices.BinarySearch(source, name)
			return found
		}
		if !slices.ContainsFunc(sources, lists) {
			unlisted = append(unlisted, name)
		}
	}
	return unlisted
}

// A Warning tells the user, once a scan, that a second look has found something.
type Warning struct {
	warn func(message string)
	once sync.Once
}

// NewWarning returns a Warning that goes to warn.
func NewWarning(warn func(message string)) *Warning { return &Warning{warn: warn} }

// WarningFor returns the Warning of a scan. It says nothing where the source is expected to change.
func WarningFor(focus scan.Focus, report scan.Report) *Warning {
	if focus.Following {
		return NewWarning(func(string) {})
	}
	return NewWarning(report.Warn)
}

// Unlisted takes a place that a source has, though its listing didn't show it.
func (w *Warning) Unlisted(at files.Place) {
	w.once.Do(func() {
		w.warn(at.String() + " was not in its directory's listing, but is there, so it and others like it have no delete; " +
			"the source is changing, ignores letter case, or has it hidden by an rsync option")
	})
}
