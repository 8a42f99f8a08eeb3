package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/nativecopier"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsynccopier"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/report"
)

// copierFlags say who copies, and how.
type copierFlags struct {
	Engine    string `enum:"auto,native,rsync" default:"auto" placeholder:"auto|native|rsync" help:"Who copies. auto is native, unless an option needs rsync, or a side is remote and there is no --remote-bin."`
	RemoteBin string `placeholder:"PATH" help:"apply on the remote side, or the find-diff beside it. No rsync is needed then."`
	Fsync     bool   `help:"Flush each file to disk before it gets its name."`
	Bwlimit   string `placeholder:"RATE" help:"Copy at most this much a second, as for rsync: 500k, 20m."`
}

// rsyncArgs spells the flags that are options of rsync's too, so that both engines get them in one way.
func (f copierFlags) rsyncArgs() []string {
	var args []string
	if f.Fsync {
		args = append(args, "--fsync")
	}
	if f.Bwlimit != "" {
		args = append(args, "--bwlimit="+f.Bwlimit)
	}
	return args
}

// openCopier returns the copier that --engine names, or for auto the native one wherever that can do the job.
func (c *filesCommand) openCopier(ctx context.Context, env *cli.Env, job *files.Job, asked *rsyncopts.Parsed, bytes *report.Bytes) (repair.Copier, error) {
	whyRsync := cmp.Or(asked.NeedsRsyncToCopy(), nativecopier.Cannot(job, asked.Transfer, c.Copier.RemoteBin != ""))
	switch {
	case c.Copier.Engine == "native" && whyRsync != "":
		return nil, errors.New("--engine=native can't do this job: " + whyRsync)
	case c.Copier.Engine == "rsync":
		whyRsync = "--engine says so"
	case c.Copier.Engine == "auto" && whyRsync == "" && c.Rsync.Rsync != "rsync":
		whyRsync = "--rsync names the program"
	}
	if err := env.Check(
		cli.Rule{Flags: "remote-bin", When: whyRsync != "", Why: fmt.Sprintf("rsync copies (%s)", whyRsync)},
		cli.Rule{Flags: "rsync", When: c.Copier.Engine == "native", Why: "the native engine runs no rsync"},
	); err != nil {
		return nil, err
	}
	if whyRsync != "" {
		env.Log.Debug("copying with rsync: " + whyRsync)
		return c.openRsync(ctx, env, job, bytes)
	}
	env.Log.Debug("copying with the native engine")
	copier := nativecopier.Open(nativecopier.Options{
		Job: job, Transfer: asked.Transfer, Progress: bytes.Add, Log: env.Log,
		Remote: remote.Settings{Program: applyAt(c.Copier.RemoteBin), Shell: cmp.Or(asked.Shell, c.Rsync.Rsh), Timeout: time.Duration(c.Rsync.Timeout)},
	})
	env.AtExit(copier.Close)
	return copier, nil
}

func (c *filesCommand) openRsync(ctx context.Context, env *cli.Env, job *files.Job, bytes *report.Bytes) (repair.Copier, error) {
	copier, err := rsynccopier.Open(job, c.Rsync.Settings(c.rsyncArgs), int(c.Jobs), env.Log)
	if err != nil {
		return nil, err
	}
	env.AtExit(copier.Close)
	copier.CountInto(bytes)
	if !c.Apply.DryRun {
		copier.StartEarly(ctx)
	}
	return copier, nil
}

// applyAt lets one --remote-bin serve both stages: for a find-diff, it returns the apply in the same folder.
func applyAt(program string) string {
	name := strings.LastIndexByte(program, '/') + 1
	if program[name:] == "find-diff" {
		return program[:name] + "apply"
	}
	return program
}
