package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

const (
	recentDirs = 20000
	dirsPerRun = 2000
)

// touched remembers the directories whose mode or time a run may have changed.
type touched struct {
	sorter *spill.Sorter // by path; a value means that it was removed

	mu     sync.Mutex
	recent map[string]bool // spares the sorter most repeats
}

func newTouched() *touched {
	return &touched{sorter: spill.NewSorter(4 << 20), recent: map[string]bool{}}
}

// add notes a directory and those above it.
func (t *touched) add(dir string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.recent) >= recentDirs {
		clear(t.recent)
	}
	for ; !t.recent[dir]; dir = files.Parent(dir) {
		t.recent[dir] = true
		if err := t.sorter.Add([]byte(dir), nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *touched) addAbove(path string) error { return t.add(files.Parent(path)) }

func (t *touched) addRemoved(dir string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.recent, dir)
	return t.sorter.Add([]byte(dir), []byte{1})
}

// addCopied takes the type from rsync, because a bare path has none.
func (t *touched) addCopied(tasks []*task, items map[string]rsync.Item) error {
	for _, task := range tasks {
		for _, path := range task.paths {
			if task.Type != wire.Dir && items[path].Type != wire.Dir {
				path = files.Parent(path)
			}
			if err := t.add(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// finishDirs gives each touched directory its source's mode and time.
func (t *Target) finishDirs(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(t.Workers)
	var dirs []string
	flush := func() {
		chunk := dirs
		dirs = nil
		group.Go(func() error { return t.finishChunk(ctx, chunk) })
	}
	for notes, err := range t.touched.sorter.Groups() {
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		if last := notes[len(notes)-1]; len(last.Value) == 0 {
			if dirs = append(dirs, string(last.Key)); len(dirs) == dirsPerRun {
				flush()
			}
		}
	}
	flush()
	return group.Wait()
}

func (t *Target) finishChunk(ctx context.Context, dirs []string) error {
	// With both options rsync neither makes nor replaces anything, whatever a
	// path has become meanwhile.
	args := append(slices.Clone(t.args), "--existing", "--ignore-existing")
	if t.nanoseconds.Load() {
		args = append(args, "--modify-window=-1")
	}
	// Backward, so that the first source that has a directory has the last word.
	for _, s := range slices.Backward(t.sources) {
		covered := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !s.covers(dir) })
		if len(covered) == 0 || !s.hasDir {
			continue
		}
		call := rsync.Call{Args: args, To: t.Job.Target.Dir()}
		if err := rsync.IgnoreVanished(t.client.Run(ctx, call.ListFrom(s.Source, covered))); err != nil {
			return fmt.Errorf("cannot set the modes and times of the directories: %w", err)
		}
	}
	return nil
}
