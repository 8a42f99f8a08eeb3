package main

import (
	"context"
	"errors"

	"syncpipe/internal/files/compare"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/rsyncscan"
	"syncpipe/internal/files/scan"
)

// runEngine compares with the engine that --engine names, or for auto with the walker wherever that can do the job.
func (c *command) runEngine(ctx context.Context, options scan.Options, report scan.Report) error {
	settings := c.Rsync.Settings(c.rsyncArgs)
	hasRsyncOptions := len(settings.Args) > 0 || settings.NoDefaults
	walkerCannotReach := options.Job.Remote() && c.RemoteBin == ""
	useRsync := c.Engine == "rsync" || c.Engine == "auto" && (hasRsyncOptions || walkerCannotReach)
	switch {
	case c.RemoteBin != "" && (useRsync || hasRsyncOptions):
		return errors.New("--remote-bin is for the walk engine, which takes no rsync options; leave out one or the other")
	case useRsync:
		return rsyncscan.Run(ctx, options, settings, report)
	case walkerCannotReach:
		return errors.New("the walk engine needs find-diff on the remote side; name it with --remote-bin, or use --engine=rsync")
	case hasRsyncOptions:
		return errors.New("the walk engine takes no rsync options; use --engine=rsync")
	}
	return compare.Run(ctx, options, remote.Settings{Program: c.RemoteBin, Shell: settings.Shell, Timeout: settings.Timeout}, report)
}
