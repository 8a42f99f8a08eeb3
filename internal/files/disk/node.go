package disk

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

// noFile stands for a descriptor that isn't open.
const noFile = -1

// A node is a name in an open directory. No call on it follows a symbolic link.
type node struct {
	dir  int
	name string // empty for a file that has none yet
	// file is the entry itself, if that is open.
	file int
}

func (n node) sibling(name string) node { return node{n.dir, name, noFile} }

// uninterrupted repeats a call that a signal cut short, as happens on FUSE and CIFS.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (n node) open(flags int, mode uint32) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		// Without O_NONBLOCK, a pipe put in a file's place would block for ever.
		fd, err = unix.Openat(n.dir, n.name, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY, mode)
		return err
	})
	return fd, err
}

// release closes a descriptor whose closing can lose nothing.
func release(fd int) {
	if fd != noFile {
		_ = unix.Close(fd)
	}
}

func (n node) stat() (Entry, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error {
		if n.file != noFile {
			return unix.Fstat(n.file, &st)
		}
		return unix.Fstatat(n.dir, n.name, &st, unix.AT_SYMLINK_NOFOLLOW)
	})
	return newEntry(&st), err
}

func statOpen(fd int) (Entry, error) { return node{file: fd}.stat() }

func (n node) readlink() (string, error) {
	buffer := make([]byte, unix.PathMax)
	var length int
	err := uninterrupted(func() (err error) {
		length, err = unix.Readlinkat(n.dir, n.name, buffer)
		return err
	})
	return string(buffer[:max(length, 0)]), err
}

func (n node) unlink() error {
	return uninterrupted(func() error { return unix.Unlinkat(n.dir, n.name, 0) })
}

func (n node) rmdir() error {
	err := uninterrupted(func() error { return unix.Unlinkat(n.dir, n.name, unix.AT_REMOVEDIR) })
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		return errDirNotEmpty
	}
	return err
}

func (n node) renameTo(other node) error {
	return uninterrupted(func() error { return unix.Renameat(n.dir, n.name, other.dir, other.name) })
}

// A cursor holds one directory of a tree open, and moves from one to the next.
type cursor struct {
	root string // ends in a slash, so that it is followed if it is a link
	// step opens a directory on the way.
	step func(at node) (int, error)

	path string
	fd   int
}

func newCursor(root string) *cursor {
	return &cursor{root: root, fd: noFile, step: node.openDir}
}

func (n node) openDir() (int, error) { return n.open(dirHandleFlags, 0) }

func (c *cursor) close() {
	release(c.fd)
	c.fd = noFile
}

// locate returns the node of a path. It is good until the cursor moves.
func (c *cursor) locate(path string) (node, error) {
	if path == files.Root {
		return node{unix.AT_FDCWD, c.root, noFile}, nil
	}
	err := c.enter(files.Parent(path))
	return node{c.fd, baseName(path), noFile}, err
}

func (c *cursor) enter(dir string) error {
	if c.fd == noFile || !files.Within(dir, c.path) {
		c.close()
		fd, err := node{unix.AT_FDCWD, c.root, noFile}.openDir()
		if err != nil {
			return err
		}
		c.fd, c.path = fd, files.Root
	}
	for c.path != dir {
		below := dir
		if c.path != files.Root {
			below = dir[len(c.path)+1:]
		}
		name, _, _ := strings.Cut(below, "/")
		path := dir[:len(dir)-len(below)+len(name)]
		at := node{c.fd, name, noFile}
		fd, err := c.step(at)
		if err != nil {
			return explainStep(at, path, err)
		}
		release(c.fd)
		c.fd, c.path = fd, path
	}
	return nil
}

// A linkError says that a symbolic link stands where a directory was to be entered.
type linkError struct {
	path  string
	cause error
}

func (e linkError) Error() string { return e.path + " is a symbolic link: " + e.cause.Error() }
func (e linkError) Unwrap() error { return e.cause }

func explainStep(at node, path string, err error) error {
	if !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.ELOOP) {
		return err
	}
	if entry, statErr := at.stat(); statErr == nil && entry.format() == unix.S_IFLNK {
		return linkError{path, err}
	}
	return err
}

// linkIn returns the path of the link that an error is about, or "".
func linkIn(err error) string {
	link, _ := errors.AsType[linkError](err)
	return link.path
}

// stat locates a path, and says what is there.
func (c *cursor) stat(path string) (node, Entry, error) {
	at, err := c.locate(path)
	if err != nil {
		return at, Entry{}, err
	}
	entry, err := at.stat()
	return at, entry, err
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
