package livejob

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/finder"
)

// listedPath returns a path of --recheck's list as a record would spell it.
func (j *Job) listedPath(spelled string) (string, error) {
	if j.options.BarePaths && path.IsAbs(spelled) {
		relative, inside := j.fromAbsolute(spelled)
		if !inside {
			return "", fmt.Errorf("%w: it is not under a SRC", finder.ErrOutside)
		}
		spelled = relative
	}
	clean, err := files.CleanPath(spelled)
	switch {
	case err != nil:
		return "", err
	case !j.inOperands(clean):
		return "", fmt.Errorf("%w: no SRC has that path in the target", finder.ErrOutside)
	case !j.scope.Reaches(clean):
		return "", fmt.Errorf("%w: it belongs to another part", finder.ErrOutside)
	case j.isExcluded(clean) && !j.scope.Rules.IsMergeFile(clean):
		return "", fmt.Errorf("%w: it is excluded", finder.ErrOutside)
	}
	return clean, nil
}

// fromAbsolute returns the path that an entry of a source has in the target.
func (j *Job) fromAbsolute(absolute string) (relative string, inside bool) {
	for _, base := range j.bases() {
		rest, found := strings.CutPrefix(absolute+"/", strings.TrimSuffix(base, "/")+"/")
		rest = strings.TrimRight(rest, "/")
		if rest == "" {
			rest = files.Root
		}
		if found && j.inOperands(rest) {
			return rest, true
		}
	}
	return "", false
}

// absoluteBases returns the ways in which a change log may spell the directories that the sources' paths are relative to.
func absoluteBases(job *files.Job) []string {
	var bases []string
	for _, source := range job.Sources {
		if source.Remote() {
			bases = append(bases, path.Clean(source.Base.Path))
			continue
		}
		base, absErr := filepath.Abs(source.Base.Path)
		resolved, linkErr := filepath.EvalSymlinks(base)
		if errors.Join(absErr, linkErr) == nil { // otherwise the scan says what is wrong with the source
			bases = append(bases, base, resolved)
		}
	}
	return bases
}

// inOperands reports whether a path lies in the place of a source, or on the way there.
func (j *Job) inOperands(entry string) bool {
	return slices.ContainsFunc(j.options.Scan.Job.Sources, func(s files.Source) bool {
		return s.Wildcard || files.Within(entry, s.Top) || files.Within(s.Top, entry)
	})
}

// isExcluded reports whether the rules leave a path out on both sides, whatever its type and the merge files.
func (j *Job) isExcluded(entry string) bool {
	if entry == files.Root || j.scope.Rules.Empty() {
		return false
	}
	return j.scope.ExcludesAnyType(entry) || j.excludesDir(files.Parent(entry))
}

func (j *Job) excludesDir(dir string) bool {
	for ; dir != files.Root; dir = files.Parent(dir) {
		if j.scope.Rules.Excludes(dir, true) {
			return true
		}
	}
	return false
}
