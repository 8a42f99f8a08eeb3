package repair

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/files"
	"syncpipe/internal/spill"
)

const (
	changedDirsMemory = 4 << 20
	maxRecentDirs     = 20000
	dirsPerRequest    = 2000
)

// changedDirs remembers the directories whose mode or time may have changed in this round.
type changedDirs struct {
	// notes has an entry under a directory's path for each time that it was
	// changed or removed. Only the last counts.
	notes *spill.Sorter

	mu     sync.Mutex
	recent map[string]bool // spares the sorter most repeats
}

// The values in changedDirs.notes.
const (
	noteChanged = ""
	noteRemoved = "removed"
)

func newChangedDirs() *changedDirs {
	return &changedDirs{notes: spill.NewSorter(changedDirsMemory), recent: map[string]bool{}}
}

func (c *changedDirs) close() { c.notes.Close() }

// add notes a directory and those above it.
func (c *changedDirs) add(dir string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.recent) >= maxRecentDirs {
		clear(c.recent)
	}
	// The parent of Root is Root, so this ends there at the latest.
	for ; !c.recent[dir]; dir = files.Parent(dir) {
		c.recent[dir] = true
		if err := c.notes.Add([]byte(dir), []byte(noteChanged)); err != nil {
			return err
		}
	}
	return nil
}

func (c *changedDirs) addAll(dirs []string) error {
	for _, dir := range dirs {
		if err := c.add(dir); err != nil {
			return err
		}
	}
	return nil
}

func (c *changedDirs) markRemoved(dir string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.recent, dir)
	return c.notes.Add([]byte(dir), []byte(noteRemoved))
}

// chunks yields the directories that are still there, in order, up to size at a time.
func (c *changedDirs) chunks(size int) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var chunk []string
		for notes, err := range c.notes.Groups() {
			if err != nil {
				yield(nil, err)
				return
			}
			last := notes[len(notes)-1]
			if string(last.Value) == noteChanged {
				chunk = append(chunk, string(last.Key))
			}
			if len(chunk) == size {
				if !yield(chunk, nil) {
					return
				}
				chunk = nil
			}
		}
		if len(chunk) > 0 {
			yield(chunk, nil)
		}
	}
}

// setDirs gives each changed directory its source's mode and time.
func (r *round) setDirs(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(r.options.Workers)
	for dirs, err := range r.changedDirs.chunks(dirsPerRequest) {
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		group.Go(func() error { return r.setChunkOfDirs(ctx, dirs) })
	}
	return group.Wait()
}

func (r *round) setChunkOfDirs(ctx context.Context, dirs []string) error {
	// Where sources overlap, the first that has a directory decides, so it is set from that one last.
	for _, source := range slices.Backward(r.sources) {
		covered := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !source.covers(dir) })
		if len(covered) == 0 || !source.hasDir {
			continue
		}
		request := DirsRequest{From: source.from, Paths: covered, Nanoseconds: r.nanoseconds.Load(), Also: r.extras.get()}
		if err := r.copier.SetDirs(ctx, request); err != nil {
			return fmt.Errorf("cannot set the modes and times of the directories: %w", err)
		}
	}
	return nil
}
