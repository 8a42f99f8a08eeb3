package rsync

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A throttle keeps the runs within what the server admits at a time: a
// daemon's "max connections", or sshd's MaxStartups. It learns that from refusals.
type throttle struct {
	patience time.Duration // with a daemon that others keep full
	log      *slog.Logger
	warning  sync.Once

	mu       sync.Mutex
	ended    *sync.Cond
	running  int
	limit    int // 0 until a run has been refused
	admitted int // runs since the limit last changed
}

func newThrottle(patience time.Duration, log *slog.Logger) *throttle {
	t := &throttle{patience: patience, log: log}
	t.ended = sync.NewCond(&t.mu)
	return t
}

// run calls try until the server lets it in. A refused run has done nothing.
func (t *throttle) run(ctx context.Context, try func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.5, MaxInterval: 5 * time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		t.enter()
		err := try()
		exit, failed := errors.AsType[*ExitError](err)
		daemonFull := failed && exit.Has("@ERROR: max connections")
		// sshd hangs up before its greeting, as does a proxy whose server is down.
		hungUp := failed && exit.Has("_exchange_identification: ")
		othersRun := t.leave(daemonFull || hungUp)
		if daemonFull {
			t.warning.Do(func() { t.log.Warn("the rsync daemon is at its limit of connections, so runs wait for their turn") })
		}
		if daemonFull || hungUp && othersRun {
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(t.patience))
	// Whether to try a failed run again is for the caller to say.
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		return permanent.Unwrap()
	}
	return err
}

// enter waits for room. The runs that it waits for end with their contexts.
func (t *throttle) enter() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.limit > 0 && t.running >= t.limit {
		t.ended.Wait()
	}
	t.running++
}

// leave reports whether other runs are under way.
func (t *throttle) leave(refused bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.ended.Broadcast()
	t.running--
	if refused {
		t.limit, t.admitted = max(t.running, 1), 0
	} else if t.limit > 0 {
		t.admitted++
	}
	// The crowd may have been another client's, or the refusal a passing fault.
	if t.admitted == runsBeforeMore {
		t.limit, t.admitted = t.limit+1, 0
	}
	return t.running > 0
}

// runsBeforeMore is how many runs must get in before the limit is raised by one.
const runsBeforeMore = 32
