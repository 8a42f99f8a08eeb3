package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"syncpipe/internal/files"
	"syncpipe/internal/files/compare"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/rsyncscan"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
)

// chooseEngine says why rsync is to scan, or returns "" for the walker. auto takes the walker wherever that can do the job.
func (c *command) chooseEngine(job *files.Job, asked *rsyncopts.Parsed) (whyRsync string, err error) {
	beyondWalker := asked.NeedsRsyncToScan()
	if asked.Transfer.ACLs && !tree.ReadsACLs {
		beyondWalker = cmp.Or(beyondWalker, "only rsync reads this system's ACLs")
	}
	onlyWalker := c.Engine == "native" || c.Engine == "walk"
	outOfReach := job.Remote() && c.RemoteBin == ""
	switch {
	case c.Engine == "rsync" && c.RemoteBin != "":
		return "", errors.New("--remote-bin is for the native engine; leave out one or the other")
	case c.Engine == "rsync":
		return "--engine says so", nil
	case beyondWalker != "" && c.RemoteBin != "" && job.Remote():
		return "", fmt.Errorf("--remote-bin is for the native engine, and %s; leave out one or the other", beyondWalker)
	case beyondWalker != "" && onlyWalker:
		return "", fmt.Errorf("%s; use --engine=rsync", beyondWalker)
	case outOfReach && onlyWalker:
		return "", errors.New("the native engine needs find-diff on the remote side; name it with --remote-bin, or use --engine=rsync")
	case outOfReach:
		return "a side is remote, and there is no --remote-bin", nil
	}
	return beyondWalker, nil
}

func (c *command) runEngine(ctx context.Context, r *request, report scan.Report) error {
	if r.whyRsync != "" {
		r.options.Log.Debug("scanning with rsync, because " + r.whyRsync)
		return rsyncscan.Run(ctx, r.options, r.settings, report)
	}
	r.options.Log.Debug("scanning with the walker")
	return compare.Run(ctx, r.options, c.farSettings(r), report)
}

func (c *command) farSettings(r *request) remote.Settings {
	return remote.Settings{Program: c.RemoteBin, Shell: cmp.Or(r.asked.Shell, r.settings.Shell), Timeout: r.settings.Timeout}
}
