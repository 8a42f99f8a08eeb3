package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"syncpipe/internal/wire"
)

// An Input is stdin, read as records or paths.
type Input struct {
	Scanner *wire.Scanner
	// Size is the length of stdin if it is a file, and else 0.
	Size int64
	// EndsPipeline is set by the stage that carries the records out.
	EndsPipeline bool

	read  atomic.Int64
	begun atomic.Bool
	file  *os.File
}

// Read is for the Scanner; it counts the bytes.
func (in *Input) Read(p []byte) (int, error) {
	in.begun.Store(true)
	n, err := in.file.Read(p)
	in.read.Add(int64(n))
	return n, err
}

// Done is the share of a file that has been read, or 0 for a pipe.
func (in *Input) Done() float64 {
	if in.Size == 0 {
		return 0
	}
	return float64(in.read.Load()) / float64(in.Size)
}

// OpenInput returns stdin. It prints the usage rather than wait on a terminal.
func (e *Env) OpenInput(framing wire.Framing, maxRecord int) (*Input, error) {
	if isTerminal(e.Stdin) {
		e.usage()
		return nil, errors.New("stdin is a terminal; pipe records in, or redirect them from a file")
	}
	in := &Input{file: e.Stdin}
	if info, err := e.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		in.Size = info.Size()
	}
	in.Scanner = wire.NewScanner(in, framing, maxRecord)
	e.input.Store(in)
	return in, nil
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// Stdout returns the standard output. Writes fail with wire.ErrClosed once its reader is gone.
func (e *Env) Stdout() io.Writer {
	write := e.stdout.Write
	if isTerminal(e.stdout) {
		write = func(p []byte) (int, error) { return e.console.writeAbove(e.stdout, p) }
	}
	return writerFunc(func(p []byte) (int, error) {
		n, err := write(p)
		if errors.Is(err, syscall.EPIPE) {
			err = wire.ErrClosed
		} else if err != nil {
			err = fmt.Errorf("cannot write the output: %w", err)
		}
		return n, err
	})
}

// StdoutIsTerminal reports whether a person reads the output.
func (e *Env) StdoutIsTerminal() bool { return isTerminal(e.stdout) }

// TerminalShowsAll reports whether a person reads both the output and the messages.
func (e *Env) TerminalShowsAll() bool { return isTerminal(e.stdout) && isTerminal(e.console.file) }

// Stderr returns the standard error, for the output of a child process.
func (e *Env) Stderr() io.Writer { return e.console }

// OpenOutput returns a writer of records on stdout.
func (e *Env) OpenOutput(style wire.Style) (*wire.Writer, error) {
	if style.Compress && isTerminal(e.stdout) {
		return nil, errors.New("-z writes binary data; redirect stdout to a file or a pipe")
	}
	style.Terminal = isTerminal(e.stdout)
	if style.Text {
		return wire.NewWriter(e.WrapLines(e.Stdout()), style), nil
	}
	return wire.NewWriter(e.Stdout(), style), nil
}

// WrapLines is for lines that go through out to stdout, and that are for people. On a terminal, it breaks them between words.
func (e *Env) WrapLines(out io.Writer) io.Writer {
	if !isTerminal(e.stdout) {
		return out
	}
	return &lineWrapper{out: out, columns: func() int { return columnsOf(e.stdout) }}
}

// WatchStdout ends the command's context with wire.ErrClosed when the next stage
// has gone, which a scan that finds nothing would else not notice for days.
func (e *Env) WatchStdout() (stop func()) {
	if info, err := e.stdout.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return func() {}
	}
	fds := []unix.PollFd{{Fd: int32(e.stdout.Fd()), Events: unix.POLLOUT}}
	return repeat(250*time.Millisecond, func() {
		if _, err := unix.Poll(fds, 0); err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			e.stop(wire.ErrClosed)
		}
	})
}
