package repair

import (
	"context"
	"slices"
	"sync"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/exclusions"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

const (
	noteExcluded  = "excluded"
	noteProtected = "protected"
)

// withoutExcluded returns the tasks that the rules leave something of, and gives the others their outcome.
func (r *round) withoutExcluded(ctx context.Context, tasks []*task) ([]*task, error) {
	if r.options.Rules.Empty() {
		return tasks, nil
	}
	var kept []*task
	conditional := map[*task]exclusions.Protection{}
	for _, task := range tasks {
		var isLeftOut bool
		var err error
		if task.record.Op == wire.Delete {
			isLeftOut, err = r.isProtected(task, conditional)
		} else {
			err = r.dropHiddenPaths(task)
			isLeftOut = len(task.paths) == 0
		}
		switch {
		case err != nil:
			task.setOutcome(applier.Fail(task.errorf("%w", err)))
		case isLeftOut:
			r.skipExcluded(task)
		default:
			kept = append(kept, task)
		}
	}
	return r.withoutProtected(ctx, kept, conditional)
}

func (r *round) skipExcluded(task *task) {
	if task.record.Op != wire.Delete {
		task.setOutcome(applier.Skip(noteExcluded))
		return
	}
	task.setOutcome(applier.Skip(noteProtected))
	r.keptDirs.addAbove(task.path())
}

// dropHiddenPaths takes those of a file's names out of a task that the rules hide.
func (r *round) dropHiddenPaths(task *task) error {
	var shown []string
	for _, path := range task.paths {
		hidden, err := r.judge.Hides(task.record.From, path, r.isDirInSource(task))
		if err != nil {
			return err
		}
		if !hidden {
			shown = append(shown, path)
		}
	}
	task.paths = shown
	return nil
}

// isDirInSource goes by the record, and for a bare path by a local source itself.
func (r *round) isDirInSource(task *task) bool {
	source := r.sources[task.record.From].operand
	if task.record.Type != "" || source.Remote() {
		return task.record.Type == wire.Dir
	}
	entry, err := tree.Lstat(source.Base.Join(task.path()).Path)
	return err == nil && entry.IsDir()
}

// isProtected reports whether the rules forbid a delete. If they do so depending on the source's directories, it notes that.
func (r *round) isProtected(task *task, conditional map[*task]exclusions.Protection) (bool, error) {
	from := slices.IndexFunc(r.sources, func(s *source) bool { return s.covers(task.path()) })
	protection, err := r.judge.Protects(from, task.path(), task.record.Type == wire.Dir)
	if err != nil || protection.Always || slices.Contains(protection.While, files.Root) {
		return true, err
	}
	if len(protection.While)+len(protection.Unless) > 0 {
		conditional[task] = protection
	}
	return false, nil
}

// withoutProtected skips the deletes that the rules forbid, given which directories the sources have.
func (r *round) withoutProtected(ctx context.Context, tasks []*task, conditional map[*task]exclusions.Protection) ([]*task, error) {
	var dirs []string
	for _, protection := range conditional {
		dirs = append(append(dirs, protection.While...), protection.Unless...)
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	stays := map[string]bool{}
	for _, source := range r.sources {
		covered := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !source.covers(dir) })
		if len(covered) == 0 {
			continue
		}
		found, err := r.copier.LookInSource(ctx, SourceQuery{From: source.from, Paths: covered})
		if err != nil {
			return nil, err
		}
		for dir, entry := range found {
			stays[dir] = stays[dir] || entry.Type == wire.Dir
		}
	}
	var kept []*task
	for _, task := range tasks {
		protection := conditional[task]
		if slices.ContainsFunc(protection.While, func(dir string) bool { return stays[dir] }) ||
			slices.ContainsFunc(protection.Unless, func(dir string) bool { return !stays[dir] }) {
			r.skipExcluded(task)
		} else {
			kept = append(kept, task)
		}
	}
	return kept, nil
}

// isHidden reports whether a source's entry is no reason to keep the target's, since the finder's rules or ours hide it.
func (r *round) isHidden(task *task, from int, entry SourceEntry) (bool, error) {
	if slices.Contains(task.record.Why, wire.WhyExcluded) {
		return true, nil
	}
	return r.judge.Hides(from, task.path(), entry.Type == wire.Dir)
}

// maxKeptDirs bounds the memory. Past it, the delete of such a directory fails instead of being skipped.
const maxKeptDirs = 100_000

// keptDirs are the directories that can't be deleted because they hold a protected entry or a backup.
type keptDirs struct {
	mu   sync.Mutex
	dirs map[string]bool
}

func (k *keptDirs) addAbove(path string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.dirs == nil {
		k.dirs = map[string]bool{}
	}
	for dir := range files.Ancestors(path) {
		if k.dirs[dir] || len(k.dirs) >= maxKeptDirs {
			return
		}
		k.dirs[dir] = true
	}
}

func (k *keptDirs) has(dir string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.dirs[dir]
}
