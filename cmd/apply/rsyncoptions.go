package main

import (
	"fmt"

	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
)

// readRsyncOptions returns what the RSYNC-OPTIONS ask for, and warns of those that do less here than for rsync.
func (c *filesCommand) readRsyncOptions(env *cli.Env, job *files.Job) (*rsyncopts.Parsed, error) {
	asked, err := c.Rsync.Settings(c.rsyncArgs).Parse(rsyncopts.Apply)
	if err != nil {
		return nil, err
	}
	if filters := asked.Options.Named("exclude", "include", "exclude-from", "include-from", "F", "cvs-exclude", "filter"); len(asked.Rules) > 0 && len(filters) > 0 {
		return nil, fmt.Errorf("rsync option %s is refused: filter in the finder", filters[0])
	}
	for _, warning := range asked.Warnings(rsyncopts.Apply, job) {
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
