package duplex

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// ticks is how many signs of life are sent within a timeout.
const ticks = 5

func tick(timeout time.Duration) time.Duration { return max(timeout/ticks, time.Millisecond) }

// An Ear is a reader that notes whether anything comes.
type Ear struct {
	From  io.Reader
	heard atomic.Bool
}

func (e *Ear) Read(p []byte) (int, error) {
	n, err := e.From.Read(p)
	e.heard.Store(true)
	return n, err
}

// Watch returns an error once nothing has come for timeout, or nil when ctx
// ends. It counts ticks, so that time for which we were suspended is not held
// against the other end.
func (e *Ear) Watch(ctx context.Context, timeout time.Duration) error {
	clock := time.Tick(tick(timeout))
	for quiet := 0; quiet < ticks; {
		select {
		case <-ctx.Done():
			return nil
		case <-clock:
		}
		if quiet++; e.heard.Swap(false) {
			quiet = 0
		}
	}
	return fmt.Errorf("it has been silent for %s (--timeout)", timeout)
}
