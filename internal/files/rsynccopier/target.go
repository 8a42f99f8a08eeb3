package rsynccopier

import (
	"context"
	"errors"
	"fmt"
	"path"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// LookInTarget implements repair.Looker, by a dry run that would delete the paths.
func (c *Copier) LookInTarget(ctx context.Context, paths []string) (map[string]repair.TargetEntry, error) {
	dummy, err := c.newDummySource(paths)
	if err != nil {
		return nil, err
	}
	defer dummy.close()
	items, err := c.itemize(ctx, c.deleteCall(dummy, paths, 0, "--dry-run"))
	failure, err := rsync.SplitPartial(err)
	if err != nil {
		return nil, explainUnfitVersion(err)
	}
	entries := make(map[string]repair.TargetEntry, len(paths))
	for _, path := range paths {
		entries[path] = targetEntry(path, items, failure)
	}
	return entries, nil
}

// targetEntry reads what the dry run says of one path. A New item is a
// directory of the dummy source where the target has nothing, a file or a link.
func targetEntry(path string, items map[string]rsync.Item, failure *rsync.ExitError) repair.TargetEntry {
	item, printed := items[path]
	underRealDirs := true
	for dir := range files.Ancestors(path) {
		underRealDirs = underRealDirs && !items[dir].New
	}
	switch {
	case item.New && !items[files.Parent(path)].New:
		// The dummy has this path as the parent of another, so rsync didn't try to delete it.
		return repair.TargetEntry{State: repair.AskAgain}
	case printed && !item.New && underRealDirs:
		return repair.TargetEntry{State: repair.Present, IsDir: item.Type == wire.Dir, NotEmpty: item.Event == rsync.NotEmpty}
	case failure != nil:
		return repair.TargetEntry{State: repair.Unreadable, Failure: failureOf([]string{path}, failure)}
	}
	return repair.TargetEntry{State: repair.Absent}
}

// explainUnfitVersion adds a hint to the error of an rsync without a working --delete-missing-args.
func explainUnfitVersion(err error) error {
	if exit, ok := errors.AsType[*rsync.ExitError](err); ok && exit.Has("delete-missing-args", "invalid file mode 00") {
		return applier.Permanent(fmt.Errorf("deleting needs rsync's --delete-missing-args on both sides, "+
			"which openrsync and rsync before 3.1 lack and rsync 3.4.3 breaks; install another version: %w", err))
	}
	return err
}

// TargetListsBoth implements repair.Looker, by a dry run that would delete all
// that matches either name. rsync matches rules against the directory's
// listing, which has the true spellings.
func (c *Copier) TargetListsBoth(ctx context.Context, a, b string) (bool, error) {
	nameA, nameB := path.Base(a), path.Base(b)
	var rules filter.Rules
	for _, name := range []string{nameA, nameB} {
		if err := rules.Add(true, filter.Literal(name)); err != nil {
			return false, err
		}
	}
	items, err := c.itemize(ctx, rsync.Call{
		Args: []string{"-nd", "--delete", "--from0", "--exclude-from=-", "--exclude=*"}, Stdin: rules.ForRsync(),
		From: c.client.Empty(), To: c.job.Target.Join(files.Parent(a)).Dir(),
	})
	return items[nameA].Path != "" && items[nameB].Path != "", err
}
