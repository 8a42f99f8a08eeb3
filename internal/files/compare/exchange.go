package compare

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"syncpipe/internal/wire"
)

// lanes is how many spans of one directory are under way at a time.
const lanes = 64

// An exchange compares a directory of which some side is far. It takes it span
// by span, learns each side's items there, and leaves the rest to visit.
type exchange struct {
	*walker
	dir      *dir
	catalogs []*catalog // for each side; nil for a far one
	failed   atomic.Bool

	mu      sync.Mutex
	waiting []span // the next is last
	running int
}

func (w *walker) exchange(d *dir) {
	x := &exchange{walker: w, dir: d, catalogs: make([]*catalog, len(d.sides))}
	d.done = func() {
		for _, c := range x.catalogs {
			c.close()
		}
	}
	var cuts []string
	for i, s := range d.sides {
		if s.far != nil {
			continue
		}
		c, err := w.lister.catalog(s, d.path, d.extra)
		if err != nil {
			if !x.without(s, err) {
				return
			}
			c = &catalog{}
		}
		x.catalogs[i], cuts = c, append(cuts, c.bounds...)
	}
	slices.Sort(cuts)
	x.advance(0, span{}.cut(slices.Compact(cuts)))
}

// without reports whether the directory can be compared though s can't be read.
func (x *exchange) without(s *side, err error) bool {
	if gone(err) && s.isTarget() || !x.failed.Swap(true) {
		return x.goesOnWithout(x.dir, s, err)
	}
	return false // another span has said so
}

// advance takes spans that have ended and new ones, and starts what there is room for.
func (x *exchange) advance(ended int, more []span) {
	x.mu.Lock()
	defer x.mu.Unlock()
	slices.Reverse(more)
	x.running, x.waiting = x.running-ended, append(x.waiting, more...)
	if x.failed.Load() || x.ctx.Err() != nil {
		return
	}
	rest := max(len(x.waiting)-(lanes-x.running), 0)
	for _, in := range x.waiting[rest:] {
		x.running++
		x.dir.users.Add(1)
		// Its lane is free only when all below it is done, which bounds what is held.
		part := &dir{path: x.dir.path, parent: x.dir, extra: x.dir.extra, borrowed: true, done: func() { x.advance(1, nil) }}
		x.spawn(part, func() { x.noteNear(part, in) })
	}
	x.waiting = x.waiting[:rest]
}

// noteNear spreads the near sides' names over the workers, of which the last goes on.
func (x *exchange) noteNear(part *dir, in span) {
	items := make([][]item, len(x.catalogs))
	var left atomic.Int32
	finish := func() {
		if left.Add(-1) == 0 {
			x.askFar(part, in, items)
		}
	}
	left.Add(1)
	for i, c := range x.catalogs {
		if c == nil {
			continue
		}
		s := x.dir.sides[i]
		names, err := c.read(in)
		if err != nil {
			x.without(s, err)
			return
		}
		items[i] = make([]item, len(names))
		for at := 0; at < len(names); at += noteChunk {
			left.Add(1)
			x.spawn(part, func() {
				x.lister.note(s, part.path, names[at:min(at+noteChunk, len(names))], items[i][at:])
				finish()
			})
		}
	}
	finish()
}

func (x *exchange) askFar(part *dir, in span, items [][]item) {
	sides := x.dir.sides
	var digest string
	var covered []item
	for i, s := range sides {
		// A digest speaks for one source and the target, not for a third side.
		if items[i] = withoutBlanks(items[i]); s.far == nil && len(sides) == 2 && sides[1].isTarget() {
			digest, covered = x.lister.digest(s.tree, part.path, items[i])
		}
	}
	for i, s := range sides {
		if s.far == nil {
			continue
		}
		a, err := s.far.list(in, digest, len(covered))
		switch {
		case err != nil:
			return // the scan has been stopped
		case a.Err != nil:
			if !x.without(s, a.Err) {
				return
			}
		case len(a.Cuts) > 0:
			x.advance(0, in.cut(a.Cuts))
			return
		case a.Same:
			items[i] = withLinks(covered, a.Links)
		default:
			items[i] = a.Items
		}
	}
	if !x.lookAgain(part, items) {
		return
	}
	for i, s := range sides {
		part.sides = append(part.sides, s.noted(items[i]))
	}
	x.scanSides(part)
}

// lookAgain asks the sources by name for what only the target has listed, and
// adds what they have. It reports whether the span can be compared.
func (x *exchange) lookAgain(part *dir, items [][]item) bool {
	sides := x.dir.sides
	last := len(sides) - 1
	if !sides[last].isTarget() || sides[last].quiet || !x.report.Wants(wire.Delete) {
		return true
	}
	byName := func(a, b item) int { return strings.Compare(a.Name, b.Name) }
	var extra []string
	for _, it := range items[last] {
		listed := slices.ContainsFunc(items[:last], func(source []item) bool {
			_, found := slices.BinarySearchFunc(source, it, byName)
			return found
		})
		if !listed && it.Err == nil {
			extra = append(extra, it.Name)
		}
	}
	if len(extra) == 0 {
		return true
	}
	for i, s := range sides[:last] {
		var found []item
		if s.far == nil {
			found = x.lister.lookUp(s, part.path, extra)
		} else {
			a, err := s.far.lookUp(extra)
			if err != nil {
				return false // the scan has been stopped
			} else if a.Err != nil {
				return x.without(s, a.Err)
			}
			found = a.Items
		}
		if len(found) > 0 {
			x.warnOfUnlisted(s, part.below(found[0].Name))
			items[i] = slices.SortedFunc(slices.Values(slices.Concat(items[i], found)), byName)
		}
	}
	return true
}

// withLinks makes our items stand for the far side's, which differ only in their inodes.
func withLinks(items []item, theirs []linksAt) []item {
	for i := range items {
		items[i].Links = links{}
	}
	for _, l := range theirs {
		items[l.At].Links = l.Links
	}
	return items
}
