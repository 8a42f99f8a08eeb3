package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkOverlap refuses a source that would be copied onto or into itself, and
// notes where one local operand lies inside the other.
func (j *Job) checkOverlap(source Source, info fs.FileInfo) error {
	copyPath := j.Target.Join(source.Top).Path
	for _, path := range []string{j.Target.Path, copyPath} {
		// Only an operand that is a directory is followed.
		other, err := os.Lstat(path)
		isSource := err == nil && os.SameFile(info, other)
		wouldBeOverwritten := path == copyPath || !info.IsDir()
		if isSource && wouldBeOverwritten {
			return fmt.Errorf("source %s and target %s are the same place", source, j.Target)
		}
	}
	if !info.IsDir() { // a file may lie inside the target, but can't hold it
		if dir, ok := pathFromTo(j.Target.Path, source.Base.Join(Parent(source.Top)).Path); ok {
			j.OffLimits = append(j.OffLimits, JoinPath(dir, filepath.Base(source.Top)))
		}
		return nil
	}
	if inner, targetIsInSource := pathFromTo(source.Path, j.Target.Path); targetIsInSource {
		if inner == Root {
			return fmt.Errorf("source %s and target %s are the same place", source, j.Target)
		}
		j.OffLimits = append(j.OffLimits, JoinPath(source.Top, inner))
	}
	inner, sourceIsInTarget := pathFromTo(j.Target.Path, source.Path)
	if !sourceIsInTarget {
		return nil
	}
	j.OffLimits = append(j.OffLimits, inner)
	for _, other := range j.Sources {
		clash := other.Base.Join(inner)
		if _, err := os.Lstat(clash.Path); err == nil && !other.Remote() && Within(inner, other.Top) {
			return fmt.Errorf("%s would be copied into the source %s, which lies inside the target", clash, source)
		}
	}
	return nil
}

// pathFromTo returns the path from outer to inner, if inner lies there. The last
// name of inner may be missing yet.
func pathFromTo(outer, inner string) (string, bool) {
	top, err := os.Stat(outer)
	if err != nil {
		return "", false
	}
	var names []string // from inner upward
	if _, err := os.Stat(inner); err != nil {
		var name string
		inner, name = filepath.Split(strings.TrimRight(inner, "/"))
		names = append(names, name)
	}
	if !filepath.IsAbs(inner) {
		// filepath.Abs would fold ".." before the links are resolved.
		cwd, _ := os.Getwd()
		inner = cwd + "/" + inner
	}
	dir, err := filepath.EvalSymlinks(inner)
	for ; err == nil; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(top, info) {
			slices.Reverse(names)
			return filepath.Join(append([]string{Root}, names...)...), true
		}
		if dir == "/" {
			break
		}
		names = append(names, filepath.Base(dir))
	}
	return "", false
}
