package batcher

import (
	"context"
	"errors"
	"os"
	"time"
)

// windDownGrace is how long a finder that has got the same signal gets to print its last round, or to end.
// It is what the finder allows itself for that round, which may be waiting for a server.
const windDownGrace = 10 * time.Second

// An Interruption is the error with which a signal ends a context.
type Interruption interface {
	error
	Signal() os.Signal
}

// WindDown returns a context that ends with ctx, except after a signal in a stream that has closed a round.
// Ctrl-C reaches the finder too, which finishes its round and ends. So the context then lasts, unless the finder goes on.
func (b *Batcher) WindDown(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	lasting, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	if ctx.Err() != nil {
		stop(context.Cause(ctx))
	}
	forget := context.AfterFunc(ctx, func() {
		_, bySignal := errors.AsType[Interruption](context.Cause(ctx))
		if !bySignal || b.finderGoesOn(lasting) {
			stop(context.Cause(ctx))
		}
	})
	return lasting, func(cause error) {
		forget()
		stop(cause)
	}
}

// finderGoesOn waits until it is clear whether the input ends with the round under way.
func (b *Batcher) finderGoesOn(ctx context.Context) bool {
	// A finder's last round may be followed by one that only confirms it.
	const lastRounds = 2
	closedAtSignal, _, _ := b.rounds()
	if closedAtSignal == 0 {
		return true
	}
	lastBusy := time.Now()
	for {
		closed, busy, ended := b.rounds()
		if busy {
			lastBusy = time.Now()
		}
		switch {
		case ended || ctx.Err() != nil:
			return false
		case closed > closedAtSignal+lastRounds || time.Since(lastBusy) >= windDownGrace:
			return true
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// rounds says how many round records have been read, and whether a round is still being read or taken.
func (b *Batcher) rounds() (closed int64, busy, ended bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.closedRounds, b.withinRound || len(b.queue) > 0, b.end != nil
}

// Following reports whether the input has rounds, and more of it may come.
func (b *Batcher) Following() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.round > 0 && b.end == nil
}
