package main

import (
	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsyncopts"
)

// readRsyncOptions returns what the RSYNC-OPTIONS ask for, and warns of those that do less here than for rsync.
func (c *filesCommand) readRsyncOptions(env *cli.Env, job *files.Job) (*rsyncopts.Parsed, error) {
	asked, err := c.Rsync.Settings(c.rsyncArgs).Parse(rsyncopts.Apply)
	if err != nil {
		return nil, err
	}
	for _, warning := range asked.Warnings(job) {
		env.Log.Warn(warning)
	}
	if option := asked.AsksToDelete(); option != "" && !c.Apply.Deletes().Allowed {
		env.Log.Warn("rsync option " + option + " deletes nothing here; for that, give apply its own --delete, before the --")
	}
	if c.Null && asked.Options.Has("recursive") {
		env.Log.Warn("rsync option --recursive has no effect on bare paths: a directory is copied without what it holds, so list that too")
	}
	return asked, nil
}

// readRules returns the filter rules among the RSYNC-OPTIONS.
func readRules(env *cli.Env, job *files.Job, asked *rsyncopts.Parsed) (filter.Rules, error) {
	rules, err := filter.Parse(asked.FilterOptions(), asked.Transfer.DeleteExcluded, nil)
	if rules.HasDirMerge() && job.Remote() {
		env.Log.Warn("apply doesn't read the merge files of a remote side; their rules hold only if the finder is given the same options")
	}
	return rules, err
}
