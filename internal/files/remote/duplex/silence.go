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

// A Watchdog is a reader that notices when nothing comes.
type Watchdog struct {
	From  io.Reader
	heard atomic.Bool
}

func (w *Watchdog) Read(p []byte) (int, error) {
	n, err := w.From.Read(p)
	w.heard.Store(true)
	return n, err
}

// Watch returns an error once nothing has come for timeout, or nil when ctx
// ends. It counts ticks, so that time for which we were suspended is not held
// against the other end.
func (w *Watchdog) Watch(ctx context.Context, timeout time.Duration) error {
	clock := time.Tick(tick(timeout))
	for quiet := 0; quiet < ticks; {
		select {
		case <-ctx.Done():
			return nil
		case <-clock:
		}
		quiet++
		heard := w.heard.Swap(false)
		if heard {
			quiet = 0
		}
	}
	return fmt.Errorf("it has been silent for %s (--timeout)", timeout)
}
