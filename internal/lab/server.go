package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"syncpipe/internal/child"
)

// Loopback is the only address that a lab server listens on.
const Loopback = "127.0.0.1"

// A Server is a child process that listens on a free port of Loopback.
// Where the system can arrange it, it does not outlive this process.
type Server struct {
	Port int
	Log  string // the file that holds its stdout and stderr

	claim   io.Closer // held for as long as the Server is, since it may be restarted
	argv    []string
	process *os.Process
	stop    context.CancelFunc
	exited  chan struct{}
}

// Serve starts the command line that argv gives for a port, and returns once
// that port answers. Another program can take the port first, hence the retries.
func Serve(ctx context.Context, log string, argv func(port string) []string) (*Server, error) {
	var err error
	for range 3 {
		s := &Server{Log: log}
		if s.Port, s.claim, err = claimForChild(ctx); err != nil {
			return nil, err
		}
		s.argv = argv(strconv.Itoa(s.Port))
		if err = s.launch(ctx); err == nil {
			return s, nil
		}
	}
	return nil, err
}

// Stop ends the server and waits for it. A second call does nothing.
func (s *Server) Stop() {
	s.stop()
	<-s.exited
}

// Kill is Stop without giving the server a say.
func (s *Server) Kill() {
	_ = s.process.Kill() // it may have ended already
	s.Stop()
}

// HasExited reports whether the process has ended, for whatever reason.
func (s *Server) HasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// Restart stops the server if it runs, and starts it on the same port.
func (s *Server) Restart(ctx context.Context) error {
	s.Stop()
	return s.launch(ctx)
}

func (s *Server) launch(ctx context.Context) error {
	logFile, err := os.OpenFile(s.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer logFile.Close()

	ctx, stop := context.WithCancel(ctx)
	cmd := child.Foreground(ctx, s.argv[0], s.argv[1:]...)
	cmd.Stdout, cmd.Stderr = logFile, logFile
	cmd.WaitDelay = 30 * time.Second
	if err := cmd.Start(); err != nil {
		stop()
		return err
	}
	exited := make(chan struct{})
	s.process, s.stop, s.exited = cmd.Process, stop, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // a server only ever ends by a signal, or says why in its log
	}()
	if err := s.awaitPort(ctx); err != nil {
		s.Stop()
		said, readErr := os.ReadFile(s.Log)
		return errors.Join(fmt.Errorf("%w: %s", err, said), readErr)
	}
	return nil
}

func (s *Server) awaitPort(ctx context.Context) error {
	var dialer net.Dialer
	for {
		select {
		case <-s.exited:
			return errors.New("the server exited before it listened")
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(Loopback, strconv.Itoa(s.Port))); err == nil {
			return conn.Close()
		}
	}
}
