//go:build linux

package faults

import (
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"syncpipe/internal/e2e/harness"
)

// diverge changes both sides, which are equal, and returns them as they are then.
func (r *round) diverge() [2]Items {
	r.suite.version++
	changes := [2]Items{{BulkyKey: Absent}, {BulkyKey: Absent}}
	gone := r.random.IntN(Keys / GroupSize)
	for key := range Keys {
		switch roll := r.random.IntN(20); {
		case key/GroupSize == gone, roll == 0: // for files, a whole directory goes
			changes[Source][key] = Absent
		case roll < 6:
			changes[Source][key] = r.suite.version
		case roll == 6:
			changes[Target][key] = Absent
		case roll == 7:
			changes[Target][key] = r.suite.version
		}
	}
	if r.fault.fills || r.fault.inFile {
		changes[Source][BulkyKey] = r.suite.version
	}
	for s, change := range changes {
		harness.Must(r.t, r.suite.store.Write(Side(s), change))
	}
	return [2]Items{r.read(Source), r.read(Target)}
}

// GroupSize is the number of keys in a directory.
const GroupSize = 20

// A writer creates, updates and deletes items of the source until it is stopped.
type writer struct {
	// The keys are noted before each write, which may fail and yet take effect.
	touched, deleted map[int]bool
	stop             func() error
}

func (r *round) startWriter() *writer {
	w := &writer{touched: map[int]bool{}, deleted: map[int]bool{}}
	random := rand.New(rand.NewPCG(r.random.Uint64(), 0))
	stopped, result := make(chan struct{}), make(chan error)
	w.stop = sync.OnceValue(func() error { close(stopped); return <-result })
	go func() {
		var failures error
		for {
			// It keeps to every fifth key, however long the run, and deletes only every tenth.
			key := 5 * random.IntN(Keys/5)
			r.suite.version++
			change := Items{key: r.suite.version}
			if w.touched[key] = true; key%10 == 0 && random.IntN(2) == 0 {
				w.deleted[key], change[key] = true, Absent
			}
			failures = errors.Join(failures, r.suite.store.Write(Source, change))
			select {
			case <-stopped:
				result <- failures
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return w
}
