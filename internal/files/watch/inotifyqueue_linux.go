package watch

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// maxQueued is how many names may wait while the Watcher is busy with a walk.
const maxQueued = 100_000

// An inotifyQueue empties the kernel's short queue at all times, and keeps each name once.
type inotifyQueue struct {
	watcher *fsnotify.Watcher
	ready   chan<- struct{}
	pumping sync.WaitGroup
	// marker is a file in memory. An event of ours for it comes out behind all that were queued before.
	marker int
	passed chan struct{}

	mu     sync.Mutex
	events map[string]event
	// failure is fsnotify.ErrEventOverflow if events were lost. The queue is of no more use then.
	failure error
}

func openInotifyQueue(ready chan<- struct{}) (*inotifyQueue, error) {
	marker, err := unix.MemfdCreate("syncpipe", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		_ = unix.Close(marker)
		return nil, err
	}
	q := &inotifyQueue{watcher: watcher, ready: ready, marker: marker, passed: make(chan struct{}, 1), events: map[string]event{}}
	q.pumping.Go(q.pump)
	if err := watcher.Add(descriptorPath(marker)); err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

func (q *inotifyQueue) close() {
	_ = q.watcher.Close()
	q.pumping.Wait()
	_ = unix.Close(q.marker)
}

func (q *inotifyQueue) pump() {
	marker := descriptorPath(q.marker)
	for {
		select {
		case e, open := <-q.watcher.Events:
			switch {
			case !open:
				return
			case e.Name == marker:
				signal(q.passed)
			default:
				q.put(e)
			}
		case err, open := <-q.watcher.Errors:
			if !open {
				return
			}
			// EINVAL comes when fsnotify ends the watch of a moved directory that has been removed since.
			if !errors.Is(err, unix.EINVAL) {
				q.fail(err)
			}
		}
	}
}

func (q *inotifyQueue) put(e fsnotify.Event) {
	what := touched
	switch {
	case e.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename):
		what = relinked
	case e.Has(fsnotify.Write):
		what = written
	}
	q.mu.Lock()
	full := len(q.events) >= maxQueued
	if !full {
		q.events[e.Name] |= what
	}
	q.mu.Unlock()
	if full {
		q.fail(fsnotify.ErrEventOverflow)
	}
	signal(q.ready)
}

func (q *inotifyQueue) fail(err error) {
	q.mu.Lock()
	q.failure = err
	q.mu.Unlock()
	signal(q.passed) // the marker's event may be among the lost
	signal(q.ready)
}

// settle returns when take has all that happened before the call, or has a failure.
func (q *inotifyQueue) settle(ctx context.Context) error {
	if err := unix.Fchmod(q.marker, 0o600); err != nil {
		return fmt.Errorf("inotify: %w", err)
	}
	select {
	case <-q.passed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q *inotifyQueue) take() (map[string]event, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.events
	q.events = map[string]event{}
	return events, q.failure
}
