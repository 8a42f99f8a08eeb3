package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
)

// A skeleton is a local folder with the ancestors of what is to be deleted, and
// nothing else. From there, --delete-missing-args removes exactly what is
// listed. From the real source it fails where a parent has gone or become a
// file, and writes through a parent that has become a link.
type skeleton struct {
	target *Target
	path   string
}

func (t *Target) newSkeleton(paths []string) (*skeleton, error) {
	path, err := os.MkdirTemp(t.client.Scratch(), "")
	if err != nil {
		return nil, err
	}
	frame := &skeleton{t, path}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	made := map[string]bool{}
	for _, doomed := range paths {
		if dir := files.Parent(doomed); !made[dir] {
			// The survey fails the task, or finds it gone, if a name is too long to make.
			if err := root.MkdirAll(dir, 0o700); err != nil && !errors.Is(err, syscall.ENAMETOOLONG) {
				frame.close()
				return nil, fmt.Errorf("cannot make a temporary folder (TMPDIR chooses the place): %w", err)
			}
			made[dir] = true
		}
	}
	return frame, nil
}

// close leaves what it can't remove to the client, whose folder this is in.
func (s *skeleton) close() { _ = os.RemoveAll(s.path) }

// call has no option that would give the target the skeleton's modes or times.
func (s *skeleton) call(paths []string, args ...string) rsync.Call {
	entries := make([]string, len(paths))
	for i, path := range paths {
		entries[i] = "./" + path
	}
	return rsync.Call{
		Args: slices.Concat(s.target.options.Only(onDelete).Args(), []string{"--delete-missing-args"}, args),
		From: files.Place{Path: s.path}.Dir(), To: s.target.Job.Target.Dir(),
	}.List(entries)
}

// A survey is what a dry run of the deletes says of the target.
type survey struct {
	items   map[string]rsync.Item
	failure *rsync.ExitError
}

func (t *Target) survey(ctx context.Context, tasks []*task) (survey, error) {
	paths := taskPaths(tasks)
	frame, err := t.newSkeleton(paths)
	if err != nil {
		return survey{}, err
	}
	defer frame.close()
	for _, task := range tasks {
		paths = append(paths, respellings(task.path())...)
	}
	items, err := t.itemize(ctx, frame.call(paths, "--dry-run"))
	failure, err := partial(explain(err))
	return survey{items, failure}, err
}

// has reports whether the target has path, under real directories. An ancestor
// that rsync would create is missing, or is a file or a link.
func (s survey) has(path string) bool {
	for dir := range files.Ancestors(path) {
		if s.items[dir].New {
			return false
		}
	}
	item, printed := s.items[path]
	return printed && !item.New
}

// admit settles a task that has nothing to remove yet, and then returns false.
func (s survey) admit(t *Target, task *task) bool {
	switch {
	case s.items[task.path()].New && !s.items[files.Parent(task.path())].New:
		// It stands above another task, and is missing or no directory. A survey without that task will tell.
		task.hold(errNotEmpty)
	case !s.has(task.path()) && s.failure != nil:
		t.blame(task, s.failure)
	case !s.has(task.path()):
		task.settle(applier.Skip(noteGone))
	case s.items[task.path()].Event == rsync.NotEmpty && !task.late:
		task.hold(errNotEmpty)
	default:
		return true
	}
	return false
}
