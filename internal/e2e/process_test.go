package e2e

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

// hung is when a process is killed, so that one which waits for ever fails its
// own test; go test's -timeout would end them all and leave mounts behind.
const hung = 2 * time.Minute

// A process is a running line of bash whose stdin and stdout the test holds.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
	stderr strings.Builder
	exited chan struct{}
	result error
}

// start runs line in a process group of its own, as an interactive shell would.
// A line that starts with "exec" has that command's own exit status.
func (w *workspace) start(t *testing.T, line string) *process {
	t.Helper()
	stdout, sink, err := os.Pipe()
	must(t, err)
	defer sink.Close()
	ctx, cancel := context.WithTimeout(t.Context(), hung)
	t.Cleanup(cancel)
	p := &process{t: t, cmd: w.command(ctx, line), stdout: stdout, lines: bufio.NewReader(stdout), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = sink, &p.stderr
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = func() error { return p.signal(syscall.SIGKILL) }
	p.stdin, err = p.cmd.StdinPipe()
	must(t, err)
	must(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		p.result = p.cmd.Wait()
	}()
	t.Cleanup(func() {
		defer stdout.Close()
		<-p.exited
	})
	return p
}

// signal reaches the whole group, as Ctrl-C does.
func (p *process) signal(signal syscall.Signal) error {
	return syscall.Kill(-p.cmd.Process.Pid, signal)
}

func (p *process) send(text string) {
	p.t.Helper()
	_, err := io.WriteString(p.stdin, text)
	must(p.t, err)
}

func (p *process) readLine() string {
	p.t.Helper()
	line, err := p.lines.ReadString('\n')
	if err != nil {
		p.t.Fatalf("the output ended early: %v", p.wait())
	}
	return line
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// await polls until the condition holds, for as long as the process lives.
func (p *process) await(condition func() bool) {
	p.t.Helper()
	for !condition() {
		if p.hasExited() && !condition() {
			p.t.Fatalf("exited early: %v", p.wait())
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// wait returns how the process ended, without reading its stdout.
func (p *process) wait() outcome {
	p.t.Helper()
	<-p.exited
	status, err := exitStatus(p.result)
	must(p.t, err)
	return outcome{status: status, stderr: p.stderr.String()}
}

// finish reads the rest of stdout and waits.
func (p *process) finish() outcome {
	p.t.Helper()
	rest, err := io.ReadAll(p.lines)
	must(p.t, err)
	ended := p.wait()
	ended.stdout = string(rest)
	return ended
}

func (w *workspace) has(name string) func() bool {
	return func() bool {
		_, err := os.Lstat(w.at(name))
		return err == nil
	}
}
