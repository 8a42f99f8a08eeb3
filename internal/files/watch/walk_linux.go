package watch

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// walkBatch is how many entries are read at a time, and how many directories the Listener is asked about.
const walkBatch = 1000

// A visitor has the steps of a walk. Each may be nil.
type visitor struct {
	// enter is called before a directory is listed, and says whether it is to be.
	enter func(dir string) bool
	// unlisted is told why a directory that is still there could not be listed.
	unlisted func(dir string, err error)
	// file is given all but directories, and says whether the walk goes on.
	file func(name string, st *unix.Stat_t) bool
}

// walk goes through directories and all below them, but for what is skipped, and for other areas.
func walk(ctx context.Context, where *layout, tops []string, v visitor) {
	pending := slices.Clone(tops)
	for len(pending) > 0 {
		rest := max(len(pending)-walkBatch, 0)
		dirs := where.wanted(pending[rest:])
		pending = pending[:rest]
		for _, dir := range dirs {
			if ctx.Err() != nil {
				return
			}
			if v.enter != nil && !v.enter(dir) {
				continue
			}
			goOn, err := list(dir, v.file, func(subdir string) {
				if where.areas[subdir] == nil {
					pending = append(pending, subdir)
				}
			})
			if !goOn {
				return
			}
			if err != nil && !isGone(err) && v.unlisted != nil {
				v.unlisted(dir, err)
			}
		}
	}
}

// isGone reports whether an error says that a directory has been removed or replaced, of which an event will tell.
func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func isEmptyDir(dir string) bool {
	hasSubdir := false
	hasNoFile, err := list(dir, func(string, *unix.Stat_t) bool { return false }, func(string) { hasSubdir = true })
	return err == nil && hasNoFile && !hasSubdir
}

func list(dir string, file func(string, *unix.Stat_t) bool, subdir func(string)) (goOn bool, err error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return true, err
	}
	opened := os.NewFile(uintptr(fd), dir)
	defer opened.Close()
	for {
		entries, err := opened.ReadDir(walkBatch)
		for _, entry := range entries {
			var st unix.Stat_t
			switch {
			case entry.IsDir():
				subdir(path.Join(dir, entry.Name()))
			case file == nil || unix.Fstatat(fd, entry.Name(), &st, unix.AT_SYMLINK_NOFOLLOW) != nil:
			case !file(path.Join(dir, entry.Name()), &st):
				return false, nil
			}
		}
		if errors.Is(err, io.EOF) {
			return true, nil
		}
		if err != nil {
			return true, err
		}
	}
}
