package compare

import (
	"maps"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// A selection says what a scan compares of one entry and of those below it. nil stands for all of it.
type selection struct {
	// isNamed is false for a directory that only leads to what is compared.
	isNamed bool
	below   map[string]*selection
}

func newSelection(focus scan.Focus) *selection {
	if focus.Paths == nil {
		return nil
	}
	top := &selection{}
	for _, path := range focus.Paths {
		top = top.with(scan.Position(path), focus.Subtrees)
	}
	return top
}

// with returns s with an entry added, which these names lead to.
func (s *selection) with(names []string, subtree bool) *selection {
	switch {
	case s == nil, len(names) == 0 && subtree:
		return nil
	case len(names) == 0:
		s.isNamed = true
		return s
	case s.below == nil:
		s.below = map[string]*selection{}
	}
	next, found := s.below[names[0]]
	if !found {
		next = &selection{}
	}
	s.below[names[0]] = next.with(names[1:], subtree)
	return s
}

// of is for one of the names that s has.
func (s *selection) of(name string) *selection {
	if s == nil {
		return nil
	}
	return s.below[name]
}

func (s *selection) comparesItself() bool { return s == nil || s.isNamed }

func (s *selection) comparesBelow() bool { return s == nil || len(s.below) > 0 }

// listing says how the directory is to be opened.
func (s *selection) listing() tree.Listing {
	if s == nil {
		return tree.Listed
	}
	return tree.Unlisted
}

// queueSelected has the selected names of a directory visited. It asks each side
// for them by name, so the cost doesn't depend on what else the directory holds.
func (w *walker) queueSelected(d *dir) {
	names := slices.Sorted(maps.Keys(d.selected.below))
	for some := range slices.Chunk(names, listing.NamesPerLookUp) {
		d.refs.Add(1)
		span := d.newSpan()
		w.spawn(span, func() { w.lookUpSelected(span, some) })
	}
}

func (w *walker) lookUpSelected(span *dir, names []string) {
	sides := span.parent.sides
	anyRemote := slices.ContainsFunc(sides, func(s *side) bool { return s.remote != nil })
	for _, s := range sides {
		if !anyRemote {
			view := *s
			view.page = tree.Page{Names: s.local.InTree(names), Last: true}
			span.sides = append(span.sides, &view)
			continue
		}
		items, err := s.lookUp(w.lister, span.path, names)
		if err != nil && !w.handleUnreadable(span.parent, s.operand, err) {
			return
		}
		span.sides = append(span.sides, s.withItems(items))
	}
	for _, name := range names {
		if !slices.ContainsFunc(span.sides, func(s *side) bool { return !s.listingLacks(name) }) {
			w.noteAbsent(span.pathOf(name), span.selected.of(name))
		}
	}
	w.queueListings(span)
}

// noteAbsent is for an entry that no side has, and so all that is selected below it.
func (w *walker) noteAbsent(path string, selected *selection) {
	if w.focus.Equal == nil || selected == nil {
		return
	}
	if selected.isNamed && w.options.Job.Mirrors(path) && !w.scope.ExcludesAnyType(path) {
		w.focus.Equal(wire.File{Op: wire.Delete, Path: wire.Bytes(path)})
	}
	for name, below := range selected.below {
		w.noteAbsent(files.JoinPath(path, name), below)
	}
}
