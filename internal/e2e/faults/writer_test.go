//go:build linux

package faults

import (
	"errors"
	"math/rand/v2"
	"sync"
	"time"
)

// diverge changes both sides, which are equal, and returns them as they are then.
func (r *round) diverge() [2]items {
	r.version++
	changes := [2]items{{bulkyKey: absent}, {bulkyKey: absent}}
	gone := r.random.IntN(keys / groupSize)
	for key := range keys {
		switch roll := r.random.IntN(20); {
		case key/groupSize == gone, roll == 0: // for files, a whole directory goes
			changes[source][key] = absent
		case roll < 6:
			changes[source][key] = r.version
		case roll == 6:
			changes[target][key] = absent
		case roll == 7:
			changes[target][key] = r.version
		}
	}
	if r.fault.fills {
		changes[source][bulkyKey] = r.version
	}
	for s, change := range changes {
		must(r.t, r.store.write(side(s), change))
	}
	return [2]items{r.read(source), r.read(target)}
}

// groupSize is the number of keys in a directory.
const groupSize = 20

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
			key := 5 * random.IntN(keys/5)
			r.version++
			change := items{key: r.version}
			if w.touched[key] = true; key%10 == 0 && random.IntN(2) == 0 {
				w.deleted[key], change[key] = true, absent
			}
			failures = errors.Join(failures, r.store.write(source, change))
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
