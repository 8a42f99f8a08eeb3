package rsynccopier

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
)

// A directory may turn read-only while rsync writes in it: a run that deletes
// there closes it again, and so does another part of the job as it ends, perhaps
// on another machine, where no lock reaches. rsync can then neither rename its
// temporary file nor remove it. Only this run knows that the file is ours.

// failedRename matches rsync's message, with the temporary name and the path that it was to get.
var failedRename = regexp.MustCompile(`(?s)^rsync: .*?rename ".*?/(\.[^/]*\.[[:alnum:]]{6})"(?: \(in [^)]*\))? -> "(.*)"(?: failed)?: [^"]*$`)

// leftovers returns the temporary files that a run could not rename to the paths that it was given.
func leftovers(failure *rsync.ExitError, listed []string) []string {
	ours := map[string]bool{}
	for _, p := range listed {
		ours[p] = true
	}
	var paths []string
	for _, message := range failure.Problems {
		match := failedRename.FindStringSubmatch(string(message))
		if match == nil {
			continue
		}
		temporary, final := match[1], match[2]
		if ours[final] && isTemporaryOf(temporary, path.Base(final)) {
			paths = append(paths, files.JoinPath(files.Parent(final), temporary))
		}
	}
	return paths
}

// isTemporaryOf allows for a long name, which rsync cuts short.
func isTemporaryOf(temporary, name string) bool {
	stem := temporary[1 : len(temporary)-len(".XXXXXX")]
	return strings.HasPrefix(strings.TrimPrefix(name, "."), stem) || strings.HasPrefix(name, stem)
}

// leftoverTries allows for the directory being closed again under the removal.
const leftoverTries = 10

// removeLeftovers ends the run if one stays, for the target then holds what the source never had.
func (c *Copier) removeLeftovers(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	dummy, err := c.newDummySource(paths)
	if err != nil {
		return err
	}
	defer dummy.close()
	call := c.deleteCall(dummy, paths, rsyncopts.Backup, "--existing", "--ignore-existing")
	for range leftoverTries {
		_, err = c.itemize(ctx, call)
		if failure, _ := rsync.SplitPartial(err); failure == nil {
			break
		}
	}
	if err != nil {
		return applier.Permanent(fmt.Errorf("cannot remove rsync's temporary file %s: %w", c.job.Target.Join(paths[0]), err))
	}
	return nil
}
