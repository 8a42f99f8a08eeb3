package copystream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/rsync"
)

// A stream is one remote shell with a far side at its end.
type stream struct {
	login   string
	queue   chan *message
	slots   chan struct{} // one for each open request
	greeted atomic.Bool
	hangUp  context.CancelCauseFunc
	// ended is closed once the remote shell has gone, and err says why.
	ended chan struct{}
	err   error

	mu     sync.Mutex
	lastID uint32
	open   map[uint32]chan *message
}

// A streamError is why a stream has ended.
type streamError struct {
	error
	transient bool
}

func (e streamError) Unwrap() error   { return e.error }
func (e streamError) Transient() bool { return e.transient }
func (streamError) Partial() bool     { return false }

// startStream doesn't wait for the login. Requests that are made meanwhile go out with the first packet.
func startStream(options *Options, launch remote.Launcher) (*stream, error) {
	settings := options.Settings
	session, err := remote.StartSession(launch, settings.Shell, options.At, settings.Program, remote.FarSideArg, settings.Timeout.String())
	if err != nil {
		return nil, err
	}
	options.Log.Debug("running " + session.String())
	connected, hangUp := context.WithCancelCause(context.Background())
	s := &stream{
		login: options.At.Login(), queue: make(chan *message, 1), slots: make(chan struct{}, maxOpen),
		hangUp: hangUp, ended: make(chan struct{}), open: map[uint32]chan *message{},
	}
	s.queue <- &message{Terms: &options.Terms}
	var pipes io.ReadWriter = struct {
		io.Reader
		io.Writer
	}{session.Stdout, session.Stdin}
	if options.Throttle != nil {
		pipes = throttled{pipes, func(bytes int) error { return options.Throttle(connected, bytes) }}
	}
	watchdog := &duplex.Watchdog{From: pipes}
	var running sync.WaitGroup
	running.Go(func() { hangUp(watchdog.Watch(connected, settings.Timeout)) })
	running.Go(func() { hangUp(s.readAnswers(bufio.NewReader(watchdog))) })
	running.Go(func() {
		// Any other write fails only when the far side has gone, of which reading tells more.
		if err := newFrameWriter(pipes, options.Terms.Transfer.Compress).run(connected, s.queue, settings.Timeout); errors.Is(err, errTooLong) {
			hangUp(err)
		}
	})
	go func() {
		<-connected.Done()
		s.err = s.explain(context.Cause(connected), session.Close())
		running.Wait()
		close(s.ended)
	}()
	return s, nil
}

// explain says why the stream has ended. exit is how the remote shell did.
func (s *stream) explain(why, exit error) error {
	greeted := s.greeted.Load()
	transient := greeted && !errors.Is(why, duplex.ErrGarbled) && !errors.Is(why, errTooLong)
	if errors.Is(why, io.EOF) {
		why = remote.ExplainEOF(exit, greeted, "apply")
		if shell, ok := errors.AsType[*rsync.ExitError](exit); ok && !greeted {
			transient = shell.Transient()
		}
	}
	return streamError{fmt.Errorf("apply on %s: %w", s.login, why), transient}
}

func (s *stream) readAnswers(in *bufio.Reader) error {
	if err := remote.ReadGreeting(in, "apply", greeting, version); err != nil {
		return err
	}
	s.greeted.Store(true)
	frames := newFrameReader(in)
	for {
		m, err := frames.read()
		if err != nil {
			return err
		}
		s.mu.Lock()
		waiting := s.open[m.ID]
		delete(s.open, m.ID)
		s.mu.Unlock()
		if waiting == nil {
			return garbled(errors.New("an answer to no request"))
		}
		waiting <- m
		<-s.slots
	}
}

func (s *stream) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *stream) ask(ctx context.Context, request *copyside.Request) (*copyside.Answer, error) {
	select {
	case s.slots <- struct{}{}:
	case <-s.ended:
		return nil, s.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	bare := *request
	bare.Payload = nil
	m := &message{Request: &bare, payload: request.Payload}
	coming := make(chan *message, 1)
	s.mu.Lock()
	s.lastID++
	m.ID, s.open[s.lastID] = s.lastID, coming
	s.mu.Unlock()
	for queue := s.queue; ; {
		select {
		case queue <- m:
			queue = nil
		case reply := <-coming:
			return s.accept(request, reply)
		case <-s.ended:
			return nil, s.err
		case <-ctx.Done():
			if queue != nil { // no answer will free the slot
				s.forget(m.ID)
			}
			return nil, context.Cause(ctx)
		}
	}
}

func (s *stream) forget(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[id] != nil {
		delete(s.open, id)
		<-s.slots
	}
}

func (s *stream) accept(request *copyside.Request, reply *message) (*copyside.Answer, error) {
	if reply.Answer == nil {
		return nil, fmt.Errorf("on %s: %s", s.login, reply.Error)
	}
	reply.Answer.Payload = reply.payload
	if err := reply.Answer.Check(request); err != nil {
		s.hangUp(garbled(err))
		<-s.ended
		return nil, s.err
	}
	return reply.Answer, nil
}

// throttled keeps both directions to a rate, in steps so small that the other end never finds it silent.
type throttled struct {
	pipes io.ReadWriter
	wait  func(bytes int) error
}

const throttleStep = 16 << 10

func (t throttled) Read(p []byte) (int, error) {
	n, err := t.pipes.Read(p[:min(len(p), throttleStep)])
	if err != nil {
		return n, err
	}
	return n, t.wait(n)
}

func (t throttled) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = t.pipes.Write(p[written:min(written+throttleStep, len(p))])
		written += n
		if err == nil {
			err = t.wait(n)
		}
	}
	return written, err
}
