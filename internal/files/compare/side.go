package compare

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

// pageSize is how many names of a directory are held at a time. A directory
// with more is streamed, and asked for a name with lstat.
const pageSize = 4096

// A tree is one operand.
type tree struct {
	root   files.Place // what a record's path is relative to
	from   int         // the position of a source; -1 for the target
	device uint64      // of the operand, for --one-file-system
	owners *owners     // nil unless this is a source, and the target is on another machine
}

func (t *tree) isTarget() bool { return t.from < 0 }

func (t *tree) fault(verb, path string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, t.root.Join(path), files.Cause(err))
}

// A side is one tree's open directory.
type side struct {
	*tree
	file *os.File
	fd   int
	// prefix stands before each name where the directory isn't open, and fd is AT_FDCWD.
	prefix string
	// names is the first page, sorted, and whole says that there is no other.
	names []string
	whole bool
	// likeFirst marks a side with just the names of the directory's first side.
	likeFirst bool
	// quiet marks a side that isn't listed, and only asked for other sides' names.
	quiet bool
	// far is set if another machine has the directory.
	far *farDir
	// items, unless nil, has one for each of the names, and answers in place of the storage.
	items []item
}

// uninterrupted repeats a call that a signal cut short, as happens on FUSE and CIFS.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return err
		}
	}
}

// byPath returns a side that isn't open, and puts prefix before each name.
func byPath(t *tree, prefix string) *side { return &side{tree: t, fd: unix.AT_FDCWD, prefix: prefix} }

// open opens a name for reading. It follows a link only before a trailing slash.
func (s *side) open(name string, flags int) (*os.File, int, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Openat(s.fd, s.prefix+name, flags|unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return os.NewFile(uintptr(fd), name), fd, nil
}

// enter opens a subdirectory, and reads its first page.
func (s *side) enter(name string) (*side, error) {
	file, fd, err := s.open(name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	sub := &side{tree: s.tree, file: file, fd: fd}
	if sub.names, sub.whole, err = sub.page(); err != nil {
		sub.close()
		return nil, err
	}
	return sub, nil
}

// page reads the next names, and reports whether they are the last.
func (s *side) page() ([]string, bool, error) {
	names, err := s.file.Readdirnames(pageSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.Sort(names)
	return names, len(names) < pageSize, err
}

// isListed reports whether the names were read from an open directory. The
// parent of a source has only that source's name, whatever else it holds.
func (s *side) isListed() bool { return s.file != nil }

// lacks reports whether the listing is whole, and has no such name.
func (s *side) lacks(name string) bool {
	if !s.whole {
		return false
	}
	_, found := slices.BinarySearch(s.names, name)
	return !found
}

// lstat returns false if there is no such name.
func (s *side) lstat(name string) (entry, bool, error) {
	if s.items != nil {
		if it := s.recall(name); it != nil {
			return it.entry(), it.Err == nil, it.Err.orNil()
		}
		return entry{}, false, nil
	}
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(s.fd, s.prefix+name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	if err == unix.ENOENT { //nolint:errorlint // a bare errno
		return entry{}, false, nil
	}
	e := newEntry(&st)
	e.foreign = e.device != s.device
	return e, err == nil, err
}

func (s *side) close() {
	if s.far != nil {
		s.far.leave()
	} else if s.file != nil {
		_ = s.file.Close() // it was only read
	}
}
