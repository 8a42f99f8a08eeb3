package rsynccopier

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/wire"
)

// A copyRun is what rsync has said of one request.
type copyRun struct {
	// items is what the run has done. If it had a failure, it is what a dry run afterwards still found to do.
	items map[string]rsync.Item
	// failure and dryRunFailure are set if that run failed on some files.
	failure, dryRunFailure *rsync.ExitError
}

// Copy implements repair.Copier.
func (c *Copier) Copy(ctx context.Context, request repair.CopyRequest) (repair.CopyReport, error) {
	return c.copy(ctx, request, false)
}

// CopyAlone implements repair.OneStepCopier.
func (c *Copier) CopyAlone(ctx context.Context, request repair.CopyRequest) (repair.CopyReport, error) {
	return c.copy(ctx, request, true)
}

// CanCopyAlone implements repair.OneStepCopier.
func (c *Copier) CanCopyAlone() bool {
	// Among local trees a run costs little. Beside backups, rsync sets no directory's time.
	return c.job.Remote() && !c.client.ReachedByPattern(c.job.Target) && !c.asked.Options.BacksUpInPlace()
}

func (c *Copier) copy(ctx context.Context, request repair.CopyRequest, alone bool) (repair.CopyReport, error) {
	entries := c.withoutPathsBehindLinks(c.job.Sources[request.From], request.Entries)
	var paths []string
	for _, entry := range entries {
		paths = append(paths, entry.Paths...)
	}
	var report repair.CopyReport
	var run copyRun
	if len(paths) > 0 {
		call := c.copyCall(request, paths)
		if !alone {
			call.Args = append(call.Args, "--chmod=Du+rwx", "--omit-dir-times")
		}
		items, err := c.itemize(ctx, call.WithProgress(c.bytes.Add))
		report.ChangedDirs = changedDirs(entries, items)
		failure, err := rsync.SplitPartial(err)
		run.items = items
		if failure != nil {
			run, err = c.examineFailure(ctx, call, paths, failure)
		}
		if err != nil {
			return report, err
		}
	}
	mayPassOver := c.asked.Options.Any(rsyncopts.PassesOver)
	for _, entry := range entries {
		report.Results = append(report.Results, run.result(entry.Paths, mayPassOver))
	}
	return report, nil
}

// withoutPathsBehindLinks drops the paths that now have a symbolic link above
// them in a local source. rsync would follow it, and copy what lies outside the tree.
func (c *Copier) withoutPathsBehindLinks(source files.Source, entries []repair.CopyEntry) []repair.CopyEntry {
	if !c.isPlainLocal(source) {
		return entries
	}
	// leadsThroughLink says of a directory whether it is a link, or lies behind one.
	leadsThroughLink := map[string]bool{files.Root: false}
	var isBehindLink func(path string) bool
	isBehindLink = func(path string) bool {
		dir := files.Parent(path)
		if _, known := leadsThroughLink[dir]; !known {
			leadsThroughLink[dir] = isBehindLink(dir) || isSymlink(source.Base.Join(dir).Path)
		}
		return leadsThroughLink[dir]
	}
	kept := slices.Clone(entries)
	for i, entry := range entries {
		kept[i].Paths = slices.DeleteFunc(slices.Clone(entry.Paths), isBehindLink)
	}
	return kept
}

func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

func (c *Copier) copyCall(request repair.CopyRequest, paths []string) rsync.Call {
	args := c.copyArgs(request.Also, 0)
	hasHardLinks := func(entry repair.CopyEntry) bool { return len(entry.Paths) > 1 }
	if slices.ContainsFunc(request.Entries, hasHardLinks) {
		args = append(args, "--hard-links")
	}
	if request.Checksum {
		args = append(args, "--checksum")
	}
	if request.Nanoseconds {
		args = append(args, "--modify-window=-1")
	}
	call := rsync.Call{Args: args, To: c.job.Target.Dir()}
	if request.LoneFile {
		call.To = c.job.Target
	}
	return call.ListFrom(c.job.Sources[request.From], paths)
}

// changedDirs returns each path that is a directory, and the parent of each
// other. It also goes by rsync's word, because a bare path has no type.
func changedDirs(entries []repair.CopyEntry, items map[string]rsync.Item) []string {
	var dirs []string
	for _, entry := range entries {
		for _, path := range entry.Paths {
			if entry.Type == wire.Dir || items[path].Type == wire.Dir {
				dirs = append(dirs, path)
			} else {
				dirs = append(dirs, files.Parent(path))
			}
		}
	}
	return dirs
}

// examineFailure cleans up after a run that failed on some files, and finds out
// which. Its messages name temporary files and whole directories, but a dry run
// of the same call says exactly what is still to do.
func (c *Copier) examineFailure(ctx context.Context, call rsync.Call, paths []string, failure *rsync.ExitError) (copyRun, error) {
	if err := c.removeLeftovers(ctx, leftovers(failure, paths)); err != nil {
		return copyRun{}, err
	}
	if i := slices.IndexFunc(failure.Problems, rsync.Message.NoSpace); i >= 0 {
		return copyRun{}, fmt.Errorf("%w: %s", repair.ErrTargetFull, failure.Problems[i])
	}
	// With these options, a file that has yet to be linked or copied would pass for done.
	call.Args = slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool {
		return strings.HasPrefix(arg, "--link-dest=") || strings.HasPrefix(arg, "--copy-dest=")
	})
	call.Args = append(call.Args, "--dry-run")
	items, err := c.itemize(ctx, call)
	dryRunFailure, err := rsync.SplitPartial(err)
	return copyRun{items: items, failure: failure, dryRunFailure: dryRunFailure}, err
}

// result says what became of the entry with these paths. mayPassOver says that
// an option lets rsync leave out a file without a word.
func (r copyRun) result(paths []string, mayPassOver bool) repair.Result {
	if len(paths) == 0 { // all were behind links
		return repair.Result{Status: repair.Missing}
	}
	listed, differs, dirInTheWay := 0, false, false
	for _, path := range paths {
		if item, ok := r.items[path]; ok {
			listed++
			differs = differs || item.Changed()
			dirInTheWay = dirInTheWay || item.Event == rsync.NotEmpty
		}
	}
	first := r.items[paths[0]]
	stillToDo := r.failure != nil && differs
	mayBeUnreadable := listed < len(paths) && mayHideFiles(r.dryRunFailure)
	switch {
	case dirInTheWay:
		return repair.Result{Status: repair.DirNotEmpty}
	case stillToDo, mayBeUnreadable:
		return repair.Result{Status: repair.Failed, Failure: failureOf(paths, r.failure)}
	case first.Event == rsync.Unsupported:
		return repair.Result{Status: repair.UnsupportedType}
	case listed == 0 && mayPassOver:
		return repair.Result{Status: repair.PassedOver}
	case listed == 0:
		return repair.Result{Status: repair.Missing}
	case r.failure == nil && !differs && !first.FromBasis && first.Type != wire.Dir:
		return repair.Result{Status: repair.Unchanged}
	}
	return repair.Result{Status: repair.Done}
}

// mayHideFiles reports whether a dry run's failure may have kept it from
// listing a file. A directory in another file's way doesn't.
func mayHideFiles(failure *rsync.ExitError) bool {
	if failure == nil {
		return false
	}
	for _, message := range failure.Problems {
		if _, inTheWay := message.InTheWay(); !inTheWay {
			return true
		}
	}
	return len(failure.Problems) == 0
}
