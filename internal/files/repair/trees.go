package repair

import (
	"cmp"
	"context"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// rulesPerRun is small because rsync tries the rules one by one on every entry that it meets.
const rulesPerRun = 2000

// removeTrees removes directories that lie within each other, at any depth in
// one run, and returns the tasks that are left.
func (t *Target) removeTrees(ctx context.Context, tasks []*task, seen survey) ([]*task, error) {
	above := ancestors(tasks)
	dirs := map[string]bool{}
	for _, task := range tasks {
		dirs[task.path()] = seen.items[task.path()].Type == wire.Dir
	}
	nested := slices.DeleteFunc(taskPaths(tasks), func(path string) bool {
		isNested := above[path] || dirs[files.Parent(path)]
		return !dirs[path] || !isNested
	})
	// Backward, what a directory holds comes before it.
	slices.SortFunc(nested, func(a, b string) int { return cmp.Compare(b, a) })
	removed := map[string]bool{}
	for chunk := range slices.Chunk(nested, rulesPerRun) {
		items, err := t.removeByRules(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, dir := range chunk {
			if items[dir].Event != rsync.Deleted {
				continue
			}
			removed[dir] = true
			if err := t.touched.addRemoved(dir); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(tasks, func(task *task) bool { return removed[task.path()] }), nil
}

// removeByRules has rsync's --delete remove the directories, under rules that
// protect all else. So one that holds anything else stays.
func (t *Target) removeByRules(ctx context.Context, dirs []string) (map[string]rsync.Item, error) {
	doomed := map[string]bool{}
	for _, dir := range dirs {
		doomed[dir] = true
	}
	// The rules must let rsync through the other ancestors, which the skeleton keeps from going.
	tops := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return doomed[files.Parent(dir)] })
	frame, err := t.newSkeleton(tops)
	if err != nil {
		return nil, err
	}
	defer frame.close()
	var rules filter.Rules
	ruled := map[string]bool{files.Root: true}
	for _, dir := range dirs {
		if err := t.touched.addAbove(dir); err != nil {
			return nil, err
		}
		for ; !ruled[dir]; dir = files.Parent(dir) {
			ruled[dir] = true
			_ = rules.Add(true, filter.Literal(dir)+"/") // a path too long for a rule is left to unlink
		}
	}
	items, err := t.itemize(ctx, rsync.Call{
		Args: slices.Concat(t.options.Only(onDelete).Args(),
			[]string{"--recursive", "--delete", "--existing", "--ignore-existing", "--from0", "--exclude-from=-", "--exclude=*"}),
		Stdin: rules.ForRsync(), From: files.Place{Path: frame.path}.Dir(), To: t.Job.Target.Dir(),
	})
	_, err = partial(err) // unlink tries what is left, and tells why it fails
	return items, err
}
