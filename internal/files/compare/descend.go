package compare

import (
	"slices"

	"syncpipe/internal/wire"
)

// A fate says what becomes of a directory's entries that only the target has.
type fate int

const (
	extrasGo fate = iota
	extrasKept
	allGoes // the directory too
)

// descend queues the directory name, which the sides of parent in from have.
func (w *walker) descend(parent *dir, name string, from []*side, below fate) {
	d := &dir{path: parent.below(name), parent: parent, extra: below == allGoes}
	parent.users.Add(1)
	w.spawn(d, func() {
		for _, above := range from {
			var s *side
			var err error
			if above.far != nil {
				s = &side{tree: above.tree, far: above.far.enter(name, d.extra)}
			} else {
				s, err = above.enter(name)
			}
			if err == nil {
				s.quiet = s.isTarget() && below == extrasKept
				d.sides = append(d.sides, s)
			} else if !w.goesOnWithout(d, above, err) {
				return
			}
		}
		w.scan(d)
	})
}

// goesOnWithout takes the error of a tree's d, and reports whether the others are still compared.
func (w *walker) goesOnWithout(d *dir, s *side, err error) bool {
	switch {
	case !gone(err):
		w.fault(d, s.fault("read the directory", d.path, err))
		return false
	case !s.isTarget():
		return false // its next scan will see what has become of it
	case d.extra:
		d.extra = false
	}
	return true
}

func (w *walker) scan(d *dir) {
	if slices.ContainsFunc(d.sides, func(s *side) bool { return s.far != nil }) {
		w.exchange(d)
	} else {
		w.scanSides(d)
	}
}

// scanSides queues the names of every side, those of the first side to run first.
func (w *walker) scanSides(d *dir) {
	for i, s := range d.sides {
		s.likeFirst = i > 0 && s.whole && d.sides[0].whole && slices.Equal(s.names, d.sides[0].names)
	}
	for i, s := range slices.Backward(d.sides) {
		if !s.likeFirst && !s.quiet && (!s.isTarget() || w.report.Wants(wire.Delete)) {
			w.scanPage(d, i, s.names, s.whole)
		}
	}
}

func (w *walker) scanPage(d *dir, origin int, names []string, last bool) {
	if !last {
		// Queued below this page's chunks, so it is read only when they are taken.
		w.spawn(d, func() {
			s := d.sides[origin]
			if names, last, err := s.page(); err == nil {
				w.scanPage(d, origin, names, last)
			} else if !gone(err) {
				w.fault(d, s.fault("read the directory", d.path, err))
			}
		})
	}
	for _, earlier := range d.sides[:origin] {
		if earlier.whole {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !earlier.lacks(name) })
		}
	}
	size := chunkSize
	if w.Checksum {
		size = 1 // a single file may take minutes
	}
	for _, chunk := range slices.Backward(slices.Collect(slices.Chunk(names, size))) {
		w.spawn(d, func() {
			scanned := 0
			for _, name := range chunk {
				if w.ctx.Err() == nil && w.visit(d, origin, name) {
					scanned++
				}
			}
			w.report.Scanned(int64(scanned))
		})
	}
}
