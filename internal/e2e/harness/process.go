package harness

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Hung is when a process is killed, so that one which waits for ever fails its
// own test; go test's -timeout would end them all and leave mounts behind.
const Hung = 2 * time.Minute

// A Process is a running line of bash whose stdin and stdout the test holds.
type Process struct {
	T      *testing.T
	Cmd    *exec.Cmd
	Stdin  io.WriteCloser
	Stdout *os.File
	lines  *bufio.Reader
	stderr strings.Builder
	exited chan struct{}
	result error
}

// Start runs line in a process group of its own, as an interactive shell would.
// A line that starts with "exec" has that command's own exit status.
func (w *Workspace) Start(t *testing.T, line string) *Process {
	t.Helper()
	stdout, sink, err := os.Pipe()
	Must(t, err)
	defer sink.Close()
	ctx, cancel := context.WithTimeout(t.Context(), Hung)
	t.Cleanup(cancel)
	p := &Process{T: t, Cmd: w.command(ctx, line), Stdout: stdout, lines: bufio.NewReader(stdout), exited: make(chan struct{})}
	p.Cmd.Stdout, p.Cmd.Stderr = sink, &p.stderr
	p.Cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Cmd.Cancel = func() error { return p.Signal(syscall.SIGKILL) }
	p.Stdin, err = p.Cmd.StdinPipe()
	Must(t, err)
	Must(t, p.Cmd.Start())
	go func() {
		defer close(p.exited)
		p.result = p.Cmd.Wait()
	}()
	t.Cleanup(func() {
		defer stdout.Close()
		<-p.exited
	})
	return p
}

// Signal reaches the whole group, as Ctrl-C does.
func (p *Process) Signal(signal syscall.Signal) error {
	return syscall.Kill(-p.Cmd.Process.Pid, signal)
}

// Send writes to the process's stdin.
func (p *Process) Send(text string) {
	p.T.Helper()
	_, err := io.WriteString(p.Stdin, text)
	Must(p.T, err)
}

// ReadLine waits for the next line of stdout.
func (p *Process) ReadLine() string {
	p.T.Helper()
	line, err := p.lines.ReadString('\n')
	if err != nil {
		p.T.Fatalf("the output ended early: %v", p.Wait())
	}
	return line
}

// HasExited tells whether the process has ended, without waiting for it.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Await polls until the condition holds, for as long as the process lives.
func (p *Process) Await(condition func() bool) {
	p.T.Helper()
	for !condition() {
		if p.HasExited() && !condition() {
			p.T.Fatalf("exited early: %v", p.Wait())
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Wait returns how the process ended, without reading its stdout.
func (p *Process) Wait() Outcome {
	p.T.Helper()
	<-p.exited
	status, err := ExitStatus(p.result)
	Must(p.T, err)
	return Outcome{Status: status, Stderr: p.stderr.String()}
}

// Finish reads the rest of stdout and waits.
func (p *Process) Finish() Outcome {
	p.T.Helper()
	rest, err := io.ReadAll(p.lines)
	Must(p.T, err)
	ended := p.Wait()
	ended.Stdout = string(rest)
	return ended
}
