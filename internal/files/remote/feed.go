package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/watch"
)

// A Feed is a watch.Watcher on another machine.
type Feed struct {
	login    string
	timeout  time.Duration
	roots    int
	listener watch.Listener
	conn     *feedConn

	greeted atomic.Bool
	hangUp  context.CancelCauseFunc
	running sync.WaitGroup
	// ended is closed when the remote shell has ended, and failure says why.
	ended   chan struct{}
	failure error
}

// Watch is watch.Open on the machine of a place, which may prompt. The Feed ends with ctx, and Run must follow.
func Watch(ctx context.Context, at files.Place, settings Settings, roots []watch.Root, listener watch.Listener, log *slog.Logger) (*Feed, error) {
	session, err := StartSession(child.Foreground, settings.Shell, at, findDiffAt(settings.Program), FarSideArg, feedArg, settings.Timeout.String())
	if err != nil {
		return nil, err
	}
	log.Debug("running " + session.String())
	connected, hangUp := context.WithCancelCause(ctx)
	f := &Feed{
		login: at.Login(), timeout: settings.Timeout, roots: len(roots), listener: listener,
		conn: duplex.New[feedQuestion, feedAnswer](), hangUp: hangUp, ended: make(chan struct{}),
	}
	watchdog := &duplex.Watchdog{From: session.Stdout}
	f.running.Go(func() { hangUp(watchdog.Watch(connected, f.timeout)) })
	f.running.Go(func() { hangUp(f.talk(connected, bufio.NewReader(watchdog), session.Stdin)) })
	f.running.Go(func() {
		defer close(f.ended)
		<-connected.Done()
		exit, why := session.Close(), context.Cause(connected)
		if errors.Is(why, io.EOF) {
			why = ExplainEOF(exit, f.greeted.Load(), "find-diff")
		}
		f.failure = fmt.Errorf("find-diff on %s: %w", f.login, why)
	})
	if _, err := f.ask(ctx, feedQuestion{Open: roots}); err != nil {
		hangUp(nil)
		f.running.Wait()
		return nil, err
	}
	return f, nil
}

// Run returns when ctx ends or the connection fails, and the far side has been ended.
func (f *Feed) Run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { f.hangUp(context.Cause(ctx)) })()
	f.running.Wait()
	return f.failure
}

// CatchUp returns when every change that was made before the call has been given.
func (f *Feed) CatchUp(ctx context.Context) error {
	// A far side that is stuck in a dead mount still gives signs of life.
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("find-diff on %s has not caught up in %s (--timeout)", f.login, f.timeout))
	defer cancel()
	_, err := f.ask(ctx, feedQuestion{CatchUp: true})
	return err
}

// ReadMounts is watch.ReadMounts on the far side. It doesn't wait for the Watcher there.
func (f *Feed) ReadMounts(ctx context.Context, root watch.Root, before watch.Mounts) (watch.Mounts, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("find-diff on %s has not read its mounts in %s (--timeout)", f.login, f.timeout))
	defer cancel()
	a, err := f.ask(ctx, feedQuestion{Mounts: &mountsQuestion{root, before}})
	if err != nil {
		return watch.Mounts{}, err
	}
	for _, mount := range a.Mounts.List {
		if err := checkWatched(1, 0, a.Mounts.PathOf(mount)); err != nil {
			return watch.Mounts{}, err
		}
	}
	return a.Mounts, nil
}

func (f *Feed) ask(ctx context.Context, q feedQuestion) (*feedAnswer, error) {
	select {
	case a := <-f.conn.Ask(q):
		if err := a.Err.OrNil(); err != nil {
			return nil, fmt.Errorf("on %s: %w", f.login, err)
		}
		return a, nil
	case <-f.ended:
		return nil, f.failure
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (f *Feed) talk(connected context.Context, in *bufio.Reader, out io.Writer) error {
	if err := ReadGreeting(in, "this release's find-diff", feedGreeting, feedVersion); err != nil {
		return err
	}
	f.greeted.Store(true)
	// A write fails only when the far side has gone, of which reading tells more.
	f.running.Go(func() { _ = f.conn.Write(connected, out, f.timeout) })
	return f.conn.Read(in, maxFeedMessage, f.dispatch)
}

func (f *Feed) dispatch(q *feedQuestion, reply func(feedAnswer)) error {
	where := "on " + f.login + ": "
	switch {
	case len(q.Changed) > 0:
		for _, change := range q.Changed {
			if err := checkWatched(f.roots, change.Root, change.Path); err != nil {
				return err
			}
		}
		f.listener.Changed(q.Changed)
		reply(feedAnswer{})
	case q.Skips != nil:
		if err := checkWatched(f.roots, q.Skips.Root, q.Skips.Dirs...); err != nil {
			return err
		}
		var a feedAnswer
		for _, dir := range q.Skips.Dirs {
			a.Skips = append(a.Skips, f.listener.Skips(q.Skips.Root, dir))
		}
		reply(a)
	case q.Blind != nil:
		if err := checkWatched(f.roots, q.Blind.Root, q.Blind.Path); err != nil {
			return err
		}
		f.listener.Blind(q.Blind.Root, q.Blind.Path, where+q.Blind.Why)
	case q.Gap != "":
		f.listener.Gap(where + q.Gap)
	case q.Warn != "":
		f.listener.Warn(where + q.Warn)
	default:
		return garbled("a question that is ours to ask")
	}
	return nil
}
