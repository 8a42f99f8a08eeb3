// Package rsynccopier is the repair.Copier that works through rsync.
//
// It needs nothing but rsync on a remote side, so even a look or a delete is
// spelled as a transfer.
package rsynccopier

import (
	"context"
	"log/slog"
	"os"

	"syncpipe/internal/files"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/report"
)

// A Copier runs rsync for one job.
type Copier struct {
	job    *files.Job
	client *rsync.Client
	lookup rsync.Lookup
	asked  *rsyncopts.Parsed

	samples samples
	early   early
	bytes   *report.Bytes
}

var (
	_ repair.Copier      = (*Copier)(nil)
	_ repair.CopierError = (*rsync.ExitError)(nil)
)

// Open returns a Copier for so many calls at a time. It must be closed. It touches neither side yet.
func Open(job *files.Job, settings rsync.Settings, workers int, log *slog.Logger) (*Copier, error) {
	asked, err := settings.Parse(rsyncopts.Apply)
	if err != nil {
		return nil, err
	}
	client, err := rsync.NewClient(job, settings, asked.Options, log)
	if err != nil {
		return nil, err
	}
	client.Share(workers)
	return &Copier{job: job, client: client, lookup: client.Lookup(asked.Options), asked: asked}, nil
}

// CountInto has the copies feed bytes. It must be called before the first.
func (c *Copier) CountInto(bytes *report.Bytes) { c.bytes = bytes }

// Close ends the ssh connections and removes the temporary files.
func (c *Copier) Close() {
	c.early.stop()
	c.client.Close()
}

// MakeRoot implements repair.Copier.
func (c *Copier) MakeRoot(ctx context.Context, loneFile bool) error {
	target, withParents := c.job.Target, c.asked.Options.Has("mkpath")
	switch {
	case !target.Remote() && leadsToDir(target.Path):
		return nil
	case loneFile:
		return c.client.PrepareForFile(ctx, target, withParents)
	}
	return c.client.MakeDir(ctx, target, withParents)
}

func leadsToDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// SetDirs implements repair.Copier.
func (c *Copier) SetDirs(ctx context.Context, request repair.DirsRequest) error {
	// With both options rsync neither makes nor replaces anything, whatever a
	// path has become meanwhile.
	args := append(c.copyArgs(request.Also, rsyncopts.Backup|rsyncopts.Basis), "--existing", "--ignore-existing")
	if request.Nanoseconds {
		args = append(args, "--modify-window=-1")
	}
	call := rsync.Call{Args: args, To: c.job.Target.Dir()}.ListFrom(c.job.Sources[request.From], request.Paths)
	return rsync.IgnoreVanished(c.client.Run(ctx, call))
}

// copyArgs returns the options of a run that copies, less those with the traits in except.
func (c *Copier) copyArgs(also repair.Extras, except rsyncopts.Trait) []string {
	args, given := c.asked.CopyArgs(except), c.asked.Transfer
	if c.job.Target.Remote() {
		args = append(args, c.asked.FarXattrArgs()...)
	}
	if also.ACLs && !given.ACLs {
		args = append(args, "--acls")
	}
	if also.Xattrs && !given.Xattrs { // twice, it would mean more
		args = append(args, "--xattrs")
	}
	if also.Sparse && !given.Sparse {
		args = append(args, "--sparse")
	}
	if also.NumericIDs && !given.NumericIDs {
		args = append(args, "--numeric-ids")
	}
	return args
}

// itemize runs a call and returns what it printed, by path.
func (c *Copier) itemize(ctx context.Context, call rsync.Call) (map[string]rsync.Item, error) {
	items := map[string]rsync.Item{}
	call.Item = func(item rsync.Item) error {
		items[item.Path] = item
		return nil
	}
	err := c.client.Run(ctx, call)
	return items, rsync.IgnoreVanished(err)
}

// isPlainLocal reports whether lstat sees a source as rsync does.
func (c *Copier) isPlainLocal(source files.Source) bool {
	return !source.Remote() && !c.asked.Options.Any(rsyncopts.Follows)
}
