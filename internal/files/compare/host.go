package compare

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/duplex"
	"syncpipe/internal/files/rsync"
)

// A host is find-diff on another machine. Any trouble with it stops the walk.
type host struct {
	walker     *walker
	login      string
	conn       *conn
	lastHandle atomic.Uint64
	hangUp     context.CancelCauseFunc
	running    sync.WaitGroup
}

// dial starts the far side of a place. The host must be closed.
func (w *walker) dial(at files.Place) (*host, error) {
	timeout := w.Rsync.Timeout
	session, err := rsync.StartSession(w.Rsync, at, w.RemoteBin, FarSideArg, timeout.String())
	if err != nil {
		return nil, err
	}
	w.Log.Debug("running " + session.String())
	ctx, hangUp := context.WithCancelCause(w.ctx)
	h := &host{walker: w, login: at.Login(), conn: duplex.New[question, answer](), hangUp: hangUp}
	ear := &duplex.Ear{From: session.Stdout}
	var greeted atomic.Bool
	h.running.Go(func() { hangUp(ear.Watch(ctx, timeout)) })
	h.running.Go(func() {
		in := bufio.NewReader(ear)
		err := readGreeting(in)
		if err == nil {
			greeted.Store(true)
			// A write fails only when the far side has gone, of which reading tells more.
			h.running.Go(func() { _ = h.conn.Write(ctx, session.Stdin, timeout) })
			err = h.conn.Read(in, maxAnswer, func(q *question, reply func(answer)) error {
				if q.Owner == nil {
					return fmt.Errorf("%w: a question that is ours to ask", duplex.ErrGarbled)
				}
				reply(q.Owner.answer(ctx))
				return nil
			})
		}
		hangUp(err)
	})
	h.running.Go(func() {
		<-ctx.Done()
		why := context.Cause(ctx)
		if exit := session.Close(); errors.Is(why, io.EOF) {
			why = lost(exit, greeted.Load())
		}
		if !errors.Is(why, context.Canceled) {
			_ = h.fail(why) // those who wait for an answer return it
		}
	})
	return h, nil
}

// lost explains an output that ended, by how the remote shell did.
func lost(exit error, greeted bool) error {
	exit = cmp.Or(exit, errors.New("its output ended"))
	if greeted {
		return fmt.Errorf("it was cut off: %w", exit)
	}
	// ssh keeps 255 for itself; any other status is the far shell's.
	if shell, ok := errors.AsType[*rsync.ExitError](exit); ok && shell.Code == 255 {
		return fmt.Errorf("it could not be reached: %w", exit)
	}
	return fmt.Errorf("it did not start: %w; --remote-bin must name this release's find-diff on that machine", exit)
}

// fail stops the walk, and returns why it has stopped.
func (h *host) fail(err error) error {
	h.walker.stop(fmt.Errorf("find-diff on %s: %w", h.login, err))
	return context.Cause(h.walker.ctx)
}

func (h *host) close() {
	h.hangUp(nil)
	h.running.Wait()
}

// await returns an error only when the walk has stopped.
func (h *host) await(coming <-chan *answer) (*answer, error) {
	select {
	case a := <-coming:
		return a, context.Cause(h.walker.ctx)
	case <-h.walker.ctx.Done():
		return nil, context.Cause(h.walker.ctx)
	}
}

// awaitAside is await for a task, whose thread meanwhile serves others.
func (h *host) awaitAside(coming <-chan *answer) (a *answer, err error) {
	h.walker.tasks.aside(func() { a, err = h.await(coming) })
	return a, err
}

// ask also returns the far side's failure as an error.
func (h *host) ask(q question) (*answer, error) {
	a, err := h.await(h.conn.Ask(q))
	if err != nil {
		return nil, err
	}
	return a, a.Err.orNil()
}
