package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"syncpipe/internal/finder"
)

// feeds keeps each side's feed running, and opens it again when it has failed.
type feeds struct {
	job     finder.Job
	inbox   *inbox
	warn    func(string)
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	sides [2]sideFeed
}

// A sideFeed is open, or down, or neither if the side has no log.
type sideFeed struct {
	feed finder.Feed
	// life ends when the feed does.
	life context.Context //nolint:containedctx // it ends a CatchUp that the feed would never answer
	end  context.CancelCauseFunc
	down error
}

// openFeeds returns once both sides' positions are taken.
func openFeeds(ctx context.Context, job finder.Job, inbox *inbox, warn func(string)) (*feeds, error) {
	ctx, cancel := context.WithCancel(ctx)
	f := &feeds{job: job, inbox: inbox, warn: warn, cancel: cancel}
	for _, side := range []finder.Side{finder.Source, finder.Target} {
		opened := f.open(ctx, side)
		if opened.down != nil {
			f.stop()
			return nil, opened.down
		}
		f.running.Go(func() { f.keepRunning(ctx, side, opened) })
	}
	return f, nil
}

func (f *feeds) stop() {
	f.cancel()
	f.running.Wait()
}

func (f *feeds) open(ctx context.Context, side finder.Side) sideFeed {
	changes := sideInbox{f.inbox, side}
	position := f.inbox.restart(side)
	life, end := context.WithCancelCause(ctx)
	feed, err := f.job.Watch(life, side, position, changes)
	opened := sideFeed{feed: feed, life: life, end: end}
	switch {
	case err != nil:
		end(err)
		opened = sideFeed{down: fmt.Errorf("cannot follow the %s: %w", side, err)}
	case feed == nil:
		end(nil)
		changes.Reached("")
		changes.Gap("", "")
	case position == "":
		changes.Gap("", "")
	}
	f.set(side, opened)
	return opened
}

func (f *feeds) set(side finder.Side, now sideFeed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sides[side] = now
	f.inbox.wake()
}

func (f *feeds) keepRunning(ctx context.Context, side finder.Side, now sideFeed) {
	for tries := 0; now.feed != nil || now.down != nil; tries++ {
		if now.feed != nil {
			began := time.Now()
			err := now.feed.Run(now.life)
			if err == nil {
				err = errors.New("the feed has ended")
			}
			down := fmt.Errorf("cannot follow the %s: %w", side, err)
			now.end(down)
			now = sideFeed{down: down}
			if ctx.Err() != nil {
				return
			}
			f.set(side, now)
			if time.Since(began) > time.Minute {
				tries = 0
			}
		}
		if ctx.Err() != nil || finder.IsFatal(now.down) {
			return
		}
		f.warn(now.down.Error() + "; trying again")
		select {
		case <-time.After(backOff(tries, 100*time.Millisecond, 3*time.Second)):
			now = f.open(ctx, side)
		case <-ctx.Done():
			return
		}
	}
}

func (f *feeds) both() [2]sideFeed {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sides
}

// down returns why a feed is not running, if one isn't.
func (f *feeds) down() error {
	sides := f.both()
	return errors.Join(sides[finder.Source].down, sides[finder.Target].down)
}

// catchUp returns nil once the inbox has every change that was made before the call.
func (f *feeds) catchUp(ctx context.Context) error {
	var failures [2]error
	var waiting sync.WaitGroup
	for side, now := range f.both() {
		failures[side] = now.down
		if now.feed != nil {
			waiting.Go(func() { failures[side] = now.catchUp(ctx) })
		}
	}
	waiting.Wait()
	return errors.Join(failures[:]...)
}

func (s sideFeed) catchUp(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	err := s.feed.CatchUp(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
