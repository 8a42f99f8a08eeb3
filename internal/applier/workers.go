package applier

import (
	"context"
	"sync"
)

// workers runs a limited number of batches at a time. One goroutine starts them all.
type workers struct {
	busy    chan struct{}
	running sync.WaitGroup
}

func newWorkers(n int) *workers { return &workers{busy: make(chan struct{}, n)} }

// awaitFree returns when start would not wait, or when ctx ends.
func (w *workers) awaitFree(ctx context.Context) {
	select {
	case w.busy <- struct{}{}:
		<-w.busy
	case <-ctx.Done():
	}
}

func (w *workers) start(work func()) {
	w.busy <- struct{}{}
	w.running.Go(func() {
		work()
		<-w.busy
	})
}

func (w *workers) wait() { w.running.Wait() }
