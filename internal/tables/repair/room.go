package repair

import (
	"sync"

	"syncpipe/internal/wire"
)

// A room is the memory for the changes of one batch or page. Its zero value is ready to use.
type room struct {
	changes []change
	// values has those that are taken, and more behind its length.
	values []wire.Value
}

// spareRooms are cleared. Without them, most of the garbage of a fill would be changes.
var spareRooms = sync.Pool{New: func() any { return new(room) }}

// takeChanges returns n zero changes. It frees all that was taken before.
func (r *room) takeChanges(n int) []change {
	r.clear()
	if cap(r.changes) < n {
		r.changes = make([]change, n)
	}
	r.changes = r.changes[:n]
	return r.changes
}

// takeValues returns n zero values.
func (r *room) takeValues(n int) []wire.Value {
	if cap(r.values)-len(r.values) < n {
		r.values = make([]wire.Value, 0, 2*cap(r.values)+n) // the earlier ones stay where they are
	}
	start := len(r.values)
	r.values = r.values[:start+n]
	return r.values[start : start+n : start+n]
}

func (r *room) clear() {
	clear(r.changes)
	clear(r.values)
	r.changes, r.values = r.changes[:0], r.values[:0]
}

// release makes a room a spare one. Nothing may refer to its changes any more.
func (r *room) release() {
	r.clear()
	spareRooms.Put(r)
}
