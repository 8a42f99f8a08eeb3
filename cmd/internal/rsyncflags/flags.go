// Package rsyncflags declares the flags that find-diff shares with apply files.
package rsyncflags

import (
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
)

// Flags say how the operands are reached.
type Flags struct {
	Rsh              string       `short:"e" group:"rsync:" placeholder:"COMMAND" help:"Remote shell, as for rsync (default: RSYNC_RSH, or ssh)."`
	Rsync            string       `group:"rsync:" default:"rsync" placeholder:"PATH" help:"The rsync program on this machine."`
	Timeout          cli.Duration `group:"rsync:" default:"5m" placeholder:"TIME" help:"Give up on a remote side that is silent for this long, or in --until-quiet on repairs that make no progress (default: ${default})."`
	NoRsyncDefaults  bool         `group:"rsync:" help:"Let RSYNC-OPTIONS replace the default options, not add to them."`
	Relative         bool         `short:"R" help:"Keep each source's whole path in the target, or the part after /./, as rsync does."`
	AllowEmptySource bool         `help:"Accept an empty source beside a full target. It is often a missing mount."`
}

// ParseJob reads the operands. barePaths is for a stream of the -0 framing.
func (f Flags) ParseJob(operands []string, barePaths bool) (*files.Job, error) {
	if f.Relative {
		return files.ParseRelativeJob(operands, barePaths)
	}
	return files.ParseJob(operands, barePaths)
}

// Settings returns how rsync is to be run. args are the RSYNC-OPTIONS.
func (f Flags) Settings(args []string) rsync.Settings {
	return rsync.Settings{Program: f.Rsync, Shell: f.Rsh, Timeout: time.Duration(f.Timeout), Args: args, NoDefaults: f.NoRsyncDefaults}
}
