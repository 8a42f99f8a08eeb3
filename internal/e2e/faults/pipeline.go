//go:build linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// The stages.
const (
	finder = iota
	batch
	apply
)

var stageNames = [...]string{"finder", "batch", "apply"}

// A pipeline is three stages in a process group, as a shell would start them,
// with a tap in each pipe.
type pipeline struct {
	stages  [3]*exec.Cmd
	taps    [2]*tap
	logs    [3]string // files, so that no child's hold on a pipe delays the end
	running atomic.Int32
	all     sync.WaitGroup
}

func (p *pipeline) start(t *testing.T, at *Site, argv [3][]string) {
	t.Helper()
	var stdin *os.File
	for s, words := range argv {
		p.logs[s] = at.Path(stageNames[s] + ".log")
		log, err := os.Create(p.logs[s])
		harness.Must(t, err)
		cmd := exec.Command(filepath.Join(harness.Product.Bin, words[0]), words[1:]...)
		cmd.Dir, cmd.Env, cmd.Stderr = at.dir, at.env, log
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		ours := []*os.File{log}
		if s > finder {
			cmd.Stdin, cmd.SysProcAttr.Pgid, ours = stdin, p.stages[finder].Process.Pid, append(ours, stdin)
		}
		if s < apply {
			var stdout *os.File
			p.taps[s].in, stdout, err = os.Pipe()
			harness.Must(t, err)
			stdin, p.taps[s].out, err = os.Pipe()
			harness.Must(t, err)
			cmd.Stdout, ours = stdout, append(ours, stdout)
		}
		harness.Must(t, cmd.Start())
		for _, file := range ours {
			harness.Must(t, file.Close())
		}
		p.stages[s] = cmd
	}
	p.running.Store(int32(len(p.stages)))
	for _, cmd := range p.stages {
		p.all.Go(func() { _ = cmd.Wait(); p.running.Add(-1) }) // ProcessState has the rest
	}
	for _, tap := range p.taps {
		p.all.Go(func() { tap.run(p.ended) })
	}
}

func (p *pipeline) ended() bool { return p.running.Load() == 0 }

// succeeded is the verdict of pipefail.
func (p *pipeline) succeeded() bool {
	return p.stages[finder].ProcessState.Success() && p.stages[batch].ProcessState.Success() && p.stages[apply].ProcessState.Success()
}

// stop kills the stages that still run.
func (p *pipeline) stop() {
	for _, cmd := range p.stages {
		_ = cmd.Process.Kill() // most have ended
	}
	p.all.Wait()
}

// String is for a pipeline that has stopped.
func (p *pipeline) String() string {
	const shown = 2000 // bytes at each end of a log
	var text strings.Builder
	for s, cmd := range p.stages {
		said, _ := os.ReadFile(p.logs[s])
		if len(said) > 2*shown {
			said = fmt.Appendf(nil, "%s\n[...]\n%s", said[:shown], said[len(said)-shown:])
		}
		fmt.Fprintf(&text, "%s\n  %s: %s\n", strings.Join(cmd.Args, " "), cmd.ProcessState, said)
	}
	return text.String()
}
