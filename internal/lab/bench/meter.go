package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// meterArg, as the first argument, makes this program a meter for the command that follows.
//
// On Linux a child's ru_maxrss starts at the high-water mark of the process that started it. Ours
// grows with the data and the FUSE server, so each command is started by a fresh copy of this
// program, whose few megabytes are the least that can be reported.
const meterArg = "--meter"

const reportFD = 3

// usage is the meter's report. The command's process id comes before it, as soon as that has started.
type usage struct {
	Start, End int64 // Unix nanoseconds
	Peak       int64 // bytes resident in the command, or in the largest of its children
	Status     int   // -1 after a signal
}

// meter runs c, writes its usage to reportFD and returns an exit status of its own.
func meter(c command) int {
	syscall.CloseOnExec(reportFD)
	p, err := redirected(c)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}

	report := json.NewEncoder(os.NewFile(reportFD, "report"))
	start := time.Now()
	if err = p.Start(); err == nil {
		_ = report.Encode(p.Process.Pid) // a broken pipe shows again below
		err = p.Wait()
	}
	if state := p.ProcessState; state != nil {
		used := usage{Start: start.UnixNano(), End: time.Now().UnixNano(), Peak: peakBytes(state), Status: state.ExitCode()}
		err = report.Encode(used)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	return 0
}

// redirected leaves a file open until the meter exits.
func redirected(c command) (p *exec.Cmd, err error) {
	p = exec.Command(c[0], c[1:]...)
	p.Stdin, p.Stdout, p.Stderr = os.Stdin, os.Stdout, os.Stderr
	switch sign := max(len(c)-2, 0); c[sign] {
	case "<":
		p.Args = c[:sign]
		p.Stdin, err = os.Open(c[sign+1])
	case ">":
		p.Args = c[:sign]
		p.Stdout, err = os.Create(c[sign+1])
	}
	return p, err
}

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
