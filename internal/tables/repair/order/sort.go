package order

import (
	"cmp"
	"encoding/binary"
	"iter"

	"syncpipe/internal/spill"
)

// A Placement says when a change goes in.
type Placement struct {
	ID int64
	// Level is higher for a change than for all that it needs, outside its own
	// cycle. So the changes of one level may go in in any order, or at once.
	Level int64
	// Cycle is 0 for a change that the server will take by itself. Changes with
	// another number in common need each other: the constraints hold only before
	// the first of them and after the last. A cycle may be a single change.
	Cycle int64
}

// Sort yields the changes that Reject has left, by level, then cycle, then the order of Add.
func (g *Graph) Sort() iter.Seq2[Placement, error] {
	return func(yield func(Placement, error) bool) {
		sorted := spill.NewSorter(g.memory / 12)
		defer sorted.Close()
		if err := g.findCycles(sorted); err != nil {
			yield(Placement{}, err)
			return
		}
		for entry, err := range sorted.All() {
			if err != nil {
				yield(Placement{}, err)
				return
			}
			if !yield(Placement{ID: numberAt(entry.Value, 0), Level: numberAt(entry.Key, 0), Cycle: numberAt(entry.Key, 1)}, nil) {
				return
			}
		}
	}
}

func packNumbers(numbers ...int64) (packed []byte) {
	for _, n := range numbers {
		packed = binary.BigEndian.AppendUint64(packed, uint64(n))
	}
	return packed
}

func numberAt(packed []byte, i int) int64 { return int64(binary.BigEndian.Uint64(packed[8*i:])) }

// A node is a change or, if negative, a junction. A junction stands for all the changes with one action
// on one value. Where n changes each need m others, a junction between them takes n+m edges instead of n*m.
type node int64

func junction(value int64, action Action) node { return -node(value*int64(actions) + int64(action)) }

func (n node) isChange() bool { return n > 0 }

func (n node) valueAndAction() (int64, Action) {
	return int64(-n) / int64(actions), Action(int64(-n) % int64(actions))
}

// needs returns the junction that must go in before an effect, or 0.
func (g *Graph) needs(effect int64) node {
	value, action := g.effects.get(effect, effectValue), Action(g.effects.get(effect, effectAction))
	var needed Action
	switch {
	case action == Take && g.isUnique(value):
		needed = GiveUp
	case action == Refer:
		needed = Take
	case g.leavesChildren(effect):
		needed = Take
	case action == GiveUp:
		needed = StopReferring
	default:
		return 0
	}
	if g.count(value, needed) == 0 {
		return 0
	}
	return junction(value, needed)
}

// leavesChildren reports whether a parent gives up a value that children go on referring to, because
// another row will take it over. Written by itself, that change would be refused or would cascade.
func (g *Graph) leavesChildren(effect int64) bool {
	value := g.effects.get(effect, effectValue)
	return Action(g.effects.get(effect, effectAction)) == GiveUp && g.stayingReferrers(value)+g.count(value, Refer) > 0
}

func (g *Graph) anyLeavesChildren(change int64) bool {
	for effect := g.changes.get(change, changeFirstEffect); effect < g.changes.get(change, changeEndEffect); effect++ {
		if g.leavesChildren(effect) {
			return true
		}
	}
	return false
}

// firstEdge returns the effect that stands for a node's first edge, or 0.
func (g *Graph) firstEdge(n node) int64 {
	if !n.isChange() {
		value, action := n.valueAndAction()
		return g.values.get(value, valueFirst+int(action))
	}
	if first := g.changes.get(int64(n), changeFirstEffect); first < g.changes.get(int64(n), changeEndEffect) {
		return first
	}
	return 0
}

// follow returns where an edge of a node leads, and the node's next edge. Either may be 0.
func (g *Graph) follow(n node, effect int64) (to node, next int64) {
	if n.isChange() {
		if effect+1 < g.changes.get(int64(n), changeEndEffect) {
			next = effect + 1
		}
		return g.needs(effect), next
	}
	if change := g.effects.get(effect, effectChange); !g.isRejected(change) {
		to = node(change)
	}
	return to, g.effects.get(effect, effectNext)
}

// mark is the search's state for a node. It is 0 until the node is reached, and then the node's position on the
// stack. Once the node has left the stack, it is negative: minus the lowest level for a change that needs the node.
func (g *Graph) mark(n node) int64 {
	if n.isChange() {
		return g.changes.get(int64(n), changeMark)
	}
	value, action := n.valueAndAction()
	return g.values.get(value, valueMark+int(action))
}

func (g *Graph) setMark(n node, mark int64) {
	if n.isChange() {
		g.changes.set(int64(n), changeMark, mark)
		return
	}
	value, action := n.valueAndAction()
	g.values.set(value, valueMark+int(action), mark)
}

// The fields of a step on the search's path.
const (
	stepNode  = iota
	stepEdge  // the next to follow, or 0
	stepLow   // the lowest place on the stack that the node is known to reach
	stepLevel // the lowest level that its needs allow, so far
	stepFields
)

// A search is Tarjan's algorithm for strongly connected components. Its path is
// an array in place of recursion, because a chain may be millions of rows long.
type search struct {
	graph *Graph
	path  *array
	// stack holds the nodes whose component isn't complete.
	stack  *array
	cycles int64
	sorted *spill.Sorter
}

func (g *Graph) findCycles(sorted *spill.Sorter) error {
	s := &search{graph: g, path: newArray(stepFields, g.memory/48), stack: newArray(1, g.memory/48), sorted: sorted}
	defer s.path.close()
	defer s.stack.close()
	for change := int64(1); change <= g.changes.len; change++ {
		if g.isRejected(change) || g.mark(node(change)) != 0 {
			continue
		}
		s.enter(node(change))
		for s.path.len > 0 {
			if err := cmp.Or(s.advance(), g.err(), s.path.err(), s.stack.err()); err != nil {
				return err
			}
		}
	}
	return g.err()
}

func (s *search) enter(n node) {
	place := s.stack.push(int64(n))
	s.graph.setMark(n, place)
	s.path.push(int64(n), s.graph.firstEdge(n), place, 1)
}

// advance follows one edge of the node at the end of the path, or leaves that node.
func (s *search) advance() error {
	step := s.path.len
	edge := s.path.get(step, stepEdge)
	if edge == 0 {
		return s.leave()
	}
	to, next := s.graph.follow(node(s.path.get(step, stepNode)), edge)
	s.path.set(step, stepEdge, next)
	if to == 0 {
		return nil
	}
	switch mark := s.graph.mark(to); {
	case mark == 0:
		s.enter(to)
	case mark > 0:
		s.reaches(mark)
	default:
		s.notBelow(-mark)
	}
	return nil
}

func (s *search) reaches(place int64) {
	s.path.set(s.path.len, stepLow, min(place, s.path.get(s.path.len, stepLow)))
}

func (s *search) notBelow(level int64) {
	s.path.set(s.path.len, stepLevel, max(level, s.path.get(s.path.len, stepLevel)))
}

func (s *search) leave() error {
	low, level := s.path.get(s.path.len, stepLow), s.path.get(s.path.len, stepLevel)
	n := node(s.path.pop())
	if partOfLargerComponent := low < s.graph.mark(n); partOfLargerComponent {
		s.reaches(low)
		s.notBelow(level)
		return nil
	}
	err := s.place(n, level)
	if s.path.len > 0 {
		s.notBelow(-s.graph.mark(n))
	}
	return err
}

// place takes a complete component off the stack, down to its root.
func (s *search) place(root node, level int64) error {
	g := s.graph
	bottom := g.mark(root)
	alone := s.stack.len == bottom
	if alone && !root.isChange() {
		g.setMark(node(s.stack.pop()), -level) // a junction takes up no level
		return nil
	}
	var cycle int64
	if !alone || g.anyLeavesChildren(int64(root)) {
		s.cycles++
		cycle = s.cycles
	}
	for s.stack.len >= max(bottom, 1) {
		n := node(s.stack.pop())
		g.setMark(n, -(level + 1))
		if !n.isChange() {
			continue
		}
		if err := s.sorted.Add(packNumbers(level, cycle, int64(n)), packNumbers(g.changes.get(int64(n), changeID))); err != nil {
			return err
		}
	}
	return nil
}
