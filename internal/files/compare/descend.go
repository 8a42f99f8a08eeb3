package compare

import (
	"slices"

	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// namesPerTask is how many names of a directory one task compares.
const namesPerTask = 32

// A deletion says what is deleted of a directory of the target.
type deletion int

const (
	deleteExtras   deletion = iota // the entries that no source has
	deleteNothing                  // it is a mount point
	deleteWholeDir                 // all its entries, and then itself
)

// descend queues the subdirectory of a match, which these sides of parent have.
func (w *walker) descend(parent *dir, m *match, parentSides []*side, deletes deletion) {
	name := m.name
	d := &dir{path: parent.pathOf(name), parent: parent, rules: parent.rules, isHidden: m.isHidden, toBeDeleted: deletes == deleteWholeDir}
	d.selected = m.selected
	if !d.selected.comparesBelow() {
		return
	}
	parent.refs.Add(1)
	w.spawn(d, func() {
		for _, above := range parentSides {
			s, err := above.enter(name, d)
			if err != nil {
				goOn := w.handleUnreadable(d, above.operand, err)
				if !goOn {
					return
				}
				continue
			}
			s.keepsExtras = s.operand.isTarget && (deletes == deleteNothing || !w.options.Job.Mirrors(d.path))
			d.sides = append(d.sides, s)
		}
		w.queueNames(d)
	})
}

// handleUnreadable deals with an operand in which d can't be read, and reports
// whether the other sides are still to be compared.
func (w *walker) handleUnreadable(d *dir, in *operand, err error) (goOn bool) {
	switch {
	case !tree.IsGone(err):
		w.fault(d, d.path, in.cannot("read the directory", d.path, err))
		return false
	case !in.isTarget:
		return false // the next scan will see what has become of it
	case d.toBeDeleted:
		d.toBeDeleted = false // someone else has deleted it
	}
	return true
}

// queueNames has every name of a directory visited.
func (w *walker) queueNames(d *dir) {
	rules, err := d.rules.enter(d.path, d.sides)
	if err != nil {
		w.fault(d, d.path, err)
		return
	}
	d.rules = rules
	switch {
	case d.selected != nil:
		w.queueSelected(d)
	case slices.ContainsFunc(d.sides, func(s *side) bool { return s.remote != nil }):
		w.startExchange(d)
	default:
		w.queueListings(d)
	}
}

// queueListings queues the listing of each side that may have names of its own.
func (w *walker) queueListings(d *dir) {
	for i, s := range d.sides {
		first := d.sides[0]
		s.sameNamesAsFirst = i > 0 && s.page.Last && first.page.Last && slices.Equal(s.page.Names, first.page.Names)
	}
	// What is queued last runs first, so this puts the sources before the target.
	for i, s := range slices.Backward(d.sides) {
		// The target's listing can only lead to deletes.
		onlyUnwantedDeletes := s.operand.isTarget && (s.keepsExtras || !w.report.Wants(wire.Delete))
		if !s.sameNamesAsFirst && !onlyUnwantedDeletes {
			w.queuePage(d, i, s.page)
		}
	}
}

// queuePage queues a page of the listing of d.sides[sideIndex], and the reading of the next.
func (w *walker) queuePage(d *dir, sideIndex int, page tree.Page) {
	if !page.Last {
		// Queued first, so it runs only when this page's names have been taken. That bounds what is held.
		w.spawn(d, func() { w.queueNextPage(d, sideIndex) })
	}
	names := page.Names
	for _, earlier := range d.sides[:sideIndex] {
		if earlier.page.Last { // the names that it has are visited from its own listing
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !earlier.listingLacks(name) })
		}
	}
	size := namesPerTask
	if w.options.Criteria.Checksum {
		size = 1 // a single file may take minutes
	}
	chunks := slices.Collect(slices.Chunk(names, size))
	for _, chunk := range slices.Backward(chunks) {
		w.spawn(d, func() { w.visitAll(d, sideIndex, chunk) })
	}
}

func (w *walker) queueNextPage(d *dir, sideIndex int) {
	s := d.sides[sideIndex]
	page, err := s.local.NextPage()
	if err == nil {
		w.queuePage(d, sideIndex, page)
	} else if !tree.IsGone(err) {
		w.fault(d, d.path, s.operand.cannot("read the directory", d.path, err))
	}
}

func (w *walker) visitAll(d *dir, sideIndex int, names []string) {
	var scanned int64
	for _, name := range names {
		if w.stopped() {
			break
		}
		counts := w.visit(d, sideIndex, name)
		if counts {
			scanned++
		}
	}
	w.report.Scanned(scanned)
}
