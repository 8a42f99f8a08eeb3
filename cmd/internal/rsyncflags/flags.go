// Package rsyncflags declares the flags that find-diff shares with apply files.
package rsyncflags

import (
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/files/rsync"
)

// Flags say how the operands are reached.
type Flags struct {
	Rsh              string       `short:"e" group:"rsync:" placeholder:"COMMAND" help:"Remote shell, as for rsync (default: RSYNC_RSH, or ssh)."`
	Rsync            string       `group:"rsync:" default:"rsync" placeholder:"PATH" help:"The rsync program on this machine."`
	Timeout          cli.Duration `group:"rsync:" default:"5m" placeholder:"TIME" help:"Give up on a remote side that is silent for this long (default: ${default})."`
	NoRsyncDefaults  bool         `group:"rsync:" help:"Let RSYNC-OPTIONS replace the default options, not add to them."`
	AllowEmptySource bool         `help:"Accept an empty source beside a full target. It is often a missing mount."`
}

// Settings returns how rsync is to be run. args are the RSYNC-OPTIONS.
func (f Flags) Settings(args []string) rsync.Settings {
	return rsync.Settings{Program: f.Rsync, Shell: f.Rsh, Timeout: time.Duration(f.Timeout), Args: args, NoDefaults: f.NoRsyncDefaults}
}
