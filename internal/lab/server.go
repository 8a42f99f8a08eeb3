package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Loopback is the only address that a lab server listens on.
const Loopback = "127.0.0.1"

// A Server is a child process that listens on a free port of Loopback.
type Server struct {
	Port int
	Log  string // the file that holds its stdout and stderr

	stop   context.CancelFunc
	exited chan struct{}
}

// Stop ends the server and waits for it. A second call does nothing.
func (s *Server) Stop() {
	s.stop()
	<-s.exited
}

// serve starts the command line that argv gives for a port, and returns once
// that port answers. Another process can take the port first, hence the retries.
func serve(ctx context.Context, log string, argv func(port string) []string) (*Server, error) {
	var err error
	for range 3 {
		var s *Server
		if s, err = launch(ctx, log, argv); err != nil {
			return nil, err
		}
		if err = s.awaitPort(ctx); err == nil {
			return s, nil
		}
		s.Stop()
	}
	said, readErr := os.ReadFile(log)
	return nil, errors.Join(fmt.Errorf("%w: %s", err, said), readErr)
}

func launch(ctx context.Context, log string, argv func(port string) []string) (*Server, error) {
	port, err := freePort(ctx)
	if err != nil {
		return nil, err
	}
	logFile, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	ctx, stop := context.WithCancel(ctx)
	args := argv(strconv.Itoa(port))
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = logFile, logFile
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	if err := cmd.Start(); err != nil {
		stop()
		return nil, err
	}
	s := &Server{Port: port, Log: log, stop: stop, exited: make(chan struct{})}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // a server only ever ends by a signal, or says why in its log
	}()
	return s, nil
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

func freePort(ctx context.Context) (int, error) {
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", net.JoinHostPort(Loopback, "0"))
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(port)
}
