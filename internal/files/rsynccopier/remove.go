package rsynccopier

import (
	"context"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsync"
)

// rulesPerRun is small because rsync tries the rules one by one on every entry that it meets.
const rulesPerRun = 2000

// Remove implements repair.Copier.
//
// A list of files can't both pass through a directory and remove it, so a list
// takes only the lowest level of a tree. Directories within each other go
// first, by filter rules, which take any depth in one run.
func (c *Copier) Remove(ctx context.Context, removals []repair.Removal) ([]repair.Result, error) {
	byPath := map[string]repair.Result{}
	for dirs := range slices.Chunk(nestedDirs(removals), rulesPerRun) {
		if err := c.removeByRules(ctx, dirs, byPath); err != nil {
			return nil, err
		}
	}
	var left []string
	for _, removal := range removals {
		if _, removed := byPath[removal.Path]; !removed {
			left = append(left, removal.Path)
		}
	}
	aboveOthers := files.AllAncestors(left)
	var lowest []string
	for _, path := range left {
		if aboveOthers[path] {
			byPath[path] = repair.Result{Status: repair.DirNotEmpty}
		} else {
			lowest = append(lowest, path)
		}
	}
	if err := c.removeByList(ctx, lowest, byPath); err != nil {
		return nil, err
	}
	results := make([]repair.Result, len(removals))
	for i, removal := range removals {
		results[i] = byPath[removal.Path]
	}
	return results, nil
}

// nestedDirs returns the directories that hold another removal, or lie in one.
// What a directory holds comes before it.
func nestedDirs(removals []repair.Removal) []string {
	var paths []string
	isDir := map[string]bool{}
	for _, removal := range removals {
		paths = append(paths, removal.Path)
		isDir[removal.Path] = removal.IsDir
	}
	aboveOthers := files.AllAncestors(paths)
	var nested []string
	for _, path := range paths {
		if isDir[path] && (aboveOthers[path] || isDir[files.Parent(path)]) {
			nested = append(nested, path)
		}
	}
	slices.Sort(nested)
	slices.Reverse(nested)
	return nested
}

// removeByRules has rsync's --delete remove the directories, under rules that
// protect all else. So one that holds anything else stays. It adds a result
// only for those that went; removeByList tries the rest, and tells why they stay.
func (c *Copier) removeByRules(ctx context.Context, dirs []string, results map[string]repair.Result) error {
	toDelete := map[string]bool{}
	for _, dir := range dirs {
		toDelete[dir] = true
	}
	// The rules must also let rsync into the directories above these. Those stay, because the dummy has them.
	topmost := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return toDelete[files.Parent(dir)] })
	dummy, err := c.newDummySource(topmost)
	if err != nil {
		return err
	}
	defer dummy.close()
	var rules filter.Rules
	included := map[string]bool{files.Root: true}
	for _, dir := range dirs {
		for ; !included[dir]; dir = files.Parent(dir) {
			included[dir] = true
			_ = rules.Add(true, filter.Literal(dir)+"/") // a path too long for a rule is left to removeByList
		}
	}
	items, err := c.itemize(ctx, rsync.Call{
		Args: slices.Concat(c.asked.DeleteArgs(0),
			[]string{"--recursive", "--delete", "--existing", "--ignore-existing", "--from0", "--exclude-from=-", "--exclude=*"}),
		Stdin: rules.ForRsync(), From: dummy.place(), To: c.job.Target.Dir(),
	})
	if _, err := rsync.SplitPartial(err); err != nil {
		return err
	}
	for _, dir := range dirs {
		if items[dir].Event == rsync.Deleted {
			results[dir] = repair.Result{Status: repair.Done}
		}
	}
	return nil
}

// removeByList removes paths of which none lies below another, and adds a result for each.
func (c *Copier) removeByList(ctx context.Context, paths []string, results map[string]repair.Result) error {
	if len(paths) == 0 {
		return nil
	}
	dummy, err := c.newDummySource(paths)
	if err != nil {
		return err
	}
	defer dummy.close()
	items, err := c.itemize(ctx, c.deleteCall(dummy, paths, 0, "--existing", "--ignore-existing"))
	failure, err := rsync.SplitPartial(err)
	if err != nil {
		return err
	}
	for _, path := range paths {
		item, printed := items[path]
		switch {
		case printed && item.Event == rsync.NotEmpty:
			results[path] = repair.Result{Status: repair.DirNotEmpty}
		case printed:
			results[path] = repair.Result{Status: repair.Done}
		case failure != nil:
			results[path] = repair.Result{Status: repair.Failed, Failure: failureOf([]string{path}, failure)}
		default:
			results[path] = repair.Result{Status: repair.Missing}
		}
	}
	return nil
}
