package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// A command is a program and its arguments, and perhaps "<" or ">" and a file at the end.
type command []string

func (c command) name() string { return filepath.Base(c[0]) }

// An outcome is what one run of a pipeline printed and cost.
type outcome struct {
	stdout []byte
	took   time.Duration
	ended  time.Time
	peaks  []int64 // bytes resident, for each command
	sent   int64   // bytes from the servers, where the contest counts them
}

// A stage is a command that runs under the meter.
type stage struct {
	command
	process *exec.Cmd
	report  *os.File
	decoder *json.Decoder // of the report
	pid     int           // the command's, not the meter's
	stderr  bytes.Buffer
}

// runPipeline joins the commands with pipes, and fails unless each exits with status.
func runPipeline(ctx context.Context, pipeline []command, status int) (outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var stdout bytes.Buffer
	stages, err := startStages(ctx, pipeline, &stdout)
	if err != nil {
		cancel()
	}
	got, waitErr := waitForStages(stages, status)
	got.stdout = stdout.Bytes()
	return got, errors.Join(err, waitErr)
}

// runBeside is runPipeline for a contender that goes on until something happens. It calls meanwhile
// with the commands' process ids, and with a context that ends when they have exited.
func runBeside(ctx context.Context, who contender, meanwhile func(ctx context.Context, pids []int) error) (outcome, error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	running, exited := context.WithCancel(ctx)
	defer exited()

	stages, err := startStages(ctx, who.pipeline, &bytes.Buffer{})
	var pids []int
	for _, s := range stages {
		err = errors.Join(err, s.awaitStart())
		pids = append(pids, s.pid)
	}
	var got outcome
	var waiting errgroup.Group
	waiting.Go(func() (err error) {
		defer exited()
		got, err = waitForStages(stages, who.status)
		return err
	})
	if err == nil {
		err = meanwhile(running, pids)
	}
	if err != nil && running.Err() != nil {
		err = fmt.Errorf("%s has ended too early", who.name)
	}
	if err != nil {
		kill()
	}
	defer time.AfterFunc(patience, kill).Stop()
	err = errors.Join(err, waiting.Wait())
	return got, err
}

func waitForStages(stages []*stage, status int) (got outcome, err error) {
	var first, last int64
	for i, s := range stages {
		used, stageErr := s.wait(status)
		err = errors.Join(err, stageErr)
		if i == 0 || used.Start < first {
			first = used.Start
		}
		last = max(last, used.End)
		got.peaks = append(got.peaks, used.Peak)
	}
	got.took, got.ended = time.Duration(last-first), time.Unix(0, last)
	return got, err
}

// startStages returns the stages that it started, even with an error.
func startStages(ctx context.Context, pipeline []command, stdout *bytes.Buffer) ([]*stage, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A stage sees the end of a pipe only when our copies of it are closed too.
	var childEnds []*os.File
	defer func() {
		for _, end := range childEnds {
			_ = end.Close()
		}
	}()

	var stages []*stage
	var upstream *os.File
	for i, c := range pipeline {
		p := exec.CommandContext(ctx, self, append([]string{meterArg}, c...)...)
		s := &stage{command: c, process: p}
		p.Stdout, p.Stderr = stdout, &s.stderr
		p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		p.Cancel = func() error { return syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }
		if upstream != nil {
			p.Stdin = upstream
		}
		if i < len(pipeline)-1 {
			r, w, err := os.Pipe()
			if err != nil {
				return stages, err
			}
			upstream, p.Stdout, childEnds = r, w, append(childEnds, r, w)
		}
		r, w, err := os.Pipe()
		if err != nil {
			return stages, err
		}
		s.report, p.ExtraFiles, childEnds = r, []*os.File{w}, append(childEnds, w)
		s.decoder = json.NewDecoder(r)
		if err := p.Start(); err != nil {
			return stages, errors.Join(err, r.Close())
		}
		stages = append(stages, s)
	}
	return stages, nil
}

func (s *stage) awaitStart() error {
	if s.pid != 0 {
		return nil
	}
	return s.decoder.Decode(&s.pid)
}

func (s *stage) wait(status int) (usage, error) {
	defer s.report.Close()
	var used usage
	err := s.process.Wait()
	if err == nil {
		err = errors.Join(s.awaitStart(), s.decoder.Decode(&used))
	}
	if err == nil && used.Status != status {
		err = fmt.Errorf("exit status %d, want %d", used.Status, status)
	}
	if err != nil {
		return usage{}, fmt.Errorf("%s failed: %w\n%s", s.name(), err, bytes.TrimSpace(s.stderr.Bytes()))
	}
	return used, nil
}
