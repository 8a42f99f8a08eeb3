package repair

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
)

// A directory may turn read-only while rsync writes in it: a run that deletes
// there closes it again, and so does another part of the job as it ends, perhaps
// on another machine, where no lock reaches. rsync can then neither rename its
// temporary file nor remove it. Only this run knows that the file is ours.

// failedRename matches rsync's message, with the temporary name and the path that it was to get.
var failedRename = regexp.MustCompile(`(?s)^rsync: .*?rename ".*?/(\.[^/]*\.[[:alnum:]]{6})"(?: \(in [^)]*\))? -> "(.*)"(?: failed)?: [^"]*$`)

// leftovers returns the temporary files that a run could not rename to the paths of its tasks.
func leftovers(failure *rsync.ExitError, tasks []*task) []string {
	ours := map[string]bool{}
	for _, task := range tasks {
		for _, p := range task.paths {
			ours[p] = true
		}
	}
	var paths []string
	for _, message := range failure.Problems {
		match := failedRename.FindStringSubmatch(string(message))
		if match != nil && ours[match[2]] && isTemporaryOf(match[1], path.Base(match[2])) {
			paths = append(paths, files.JoinPath(files.Parent(match[2]), match[1]))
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
func (t *Target) removeLeftovers(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	frame, err := t.newSkeleton(paths)
	if err != nil {
		return err
	}
	defer frame.close()
	call := frame.call(paths, "--existing", "--ignore-existing", "--no-backup")
	call.Args = slices.DeleteFunc(call.Args, func(arg string) bool { return strings.HasPrefix(arg, "--backup-dir") })
	for range leftoverTries {
		_, err = t.itemize(ctx, call)
		if failure, _ := partial(err); failure == nil {
			break
		}
	}
	if err != nil {
		return applier.Permanent(fmt.Errorf("cannot remove rsync's temporary file %s: %w", t.Job.Target.Join(paths[0]), err))
	}
	return nil
}
