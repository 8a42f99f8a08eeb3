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
)

// A command is a program and its arguments, and perhaps "<" or ">" and a file at the end.
type command []string

func (c command) name() string { return filepath.Base(c[0]) }

// An outcome is what one run of a pipeline printed and cost.
type outcome struct {
	stdout []byte
	took   time.Duration
	peaks  []int64 // bytes resident, for each command
	sent   int64   // bytes from the servers, where the contest counts them
}

// A stage is a command that runs under the meter.
type stage struct {
	command
	process *exec.Cmd
	report  *os.File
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
	var got outcome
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
	got.stdout, got.took = stdout.Bytes(), time.Duration(last-first)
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
		if err := p.Start(); err != nil {
			return stages, errors.Join(err, r.Close())
		}
		stages = append(stages, s)
	}
	return stages, nil
}

func (s *stage) wait(status int) (usage, error) {
	defer s.report.Close()
	var used usage
	err := s.process.Wait()
	if err == nil {
		err = json.NewDecoder(s.report).Decode(&used)
	}
	if err == nil && used.Status != status {
		err = fmt.Errorf("exit status %d, want %d", used.Status, status)
	}
	if err != nil {
		return usage{}, fmt.Errorf("%s failed: %w\n%s", s.name(), err, bytes.TrimSpace(s.stderr.Bytes()))
	}
	return used, nil
}
