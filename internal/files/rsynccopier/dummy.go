package rsynccopier

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
)

// A dummySource is a temporary folder with the directories above what is to be
// deleted, and nothing else.
//
// rsync has no command to delete a path. But under --delete-missing-args it
// removes each listed path that its source lacks, and this source lacks them
// all. With the real source, that would fail where a parent has gone or become
// a file, and write through a parent that has become a link.
type dummySource struct {
	path string
}

func (c *Copier) newDummySource(toDelete []string) (dummySource, error) {
	path, err := os.MkdirTemp(c.client.Scratch(), "")
	if err != nil {
		return dummySource{}, err
	}
	dummy := dummySource{path}
	root, err := os.OpenRoot(path)
	if err != nil {
		return dummySource{}, err
	}
	defer root.Close()
	made := map[string]bool{}
	for _, path := range toDelete {
		dir := files.Parent(path)
		if made[dir] {
			continue
		}
		made[dir] = true
		// For a name that is too long to make, LookInTarget tells whether the entry is gone or at fault.
		if err := root.MkdirAll(dir, 0o700); err != nil && !errors.Is(err, syscall.ENAMETOOLONG) {
			dummy.close()
			return dummySource{}, fmt.Errorf("cannot make a temporary folder (TMPDIR chooses the place): %w", err)
		}
	}
	return dummy, nil
}

func (d dummySource) place() files.Place { return files.Place{Path: d.path}.Dir() }

// close leaves what it can't remove to the client, whose folder this is in.
func (d dummySource) close() { _ = os.RemoveAll(d.path) }

// deleteCall returns the run that deletes paths. It has no option that would
// give the target the dummy's modes or times, and none of the user's with the traits in except.
func (c *Copier) deleteCall(dummy dummySource, paths []string, except rsyncopts.Trait, args ...string) rsync.Call {
	entries := make([]string, len(paths))
	for i, path := range paths {
		entries[i] = "./" + path
	}
	return rsync.Call{
		Args: slices.Concat(c.asked.DeleteArgs(except), []string{"--delete-missing-args"}, args),
		From: dummy.place(), To: c.job.Target.Dir(),
	}.List(entries)
}
