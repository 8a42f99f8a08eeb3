package tree

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// PageSize is how many names of a directory are held at a time.
const PageSize = 4096

// A Page is some of a directory's names, sorted. The pages come in no order.
type Page struct {
	Names []string
	Last  bool
}

// A Dir is a directory whose entries can be asked for by name.
//
// Most are open. The directory that holds an operand need not be readable, so
// it is reached by its path, and its listing is made up of the operands' names.
type Dir struct {
	// FirstPage is the whole listing if it is also the Last.
	FirstPage Page

	file   *os.File // nil if it isn't open
	fd     int      // of file, or else AT_FDCWD
	prefix string   // stands before each name if it isn't open
	device uint64   // of the operand that it lies in
	// below is, for a directory above a source, the path from its one entry down to the source.
	below string
}

// unopened returns a Dir that puts prefix before each name.
func unopened(prefix string, device uint64, names []string) *Dir {
	return &Dir{FirstPage: Page{Names: names, Last: true}, fd: unix.AT_FDCWD, prefix: prefix, device: device}
}

// aboveSource returns a Dir that lists only the first name of the path to a source.
func aboveSource(prefix string, device uint64, toSource string) *Dir {
	name, below, _ := strings.Cut(toSource, "/")
	dir := unopened(prefix, device, []string{name})
	dir.below = below
	return dir
}

// pathTo returns what a system call takes, beside fd, for an entry.
func (d *Dir) pathTo(name string) string {
	if d.prefix == "" {
		return name
	}
	return d.prefix + name
}

// IsOpen reports whether the listing was read from the directory itself.
func (d *Dir) IsOpen() bool { return d.file != nil }

// open opens a name for reading. It follows a link only before a trailing slash.
func (d *Dir) open(name string, flags int) (file *os.File, fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Openat(d.fd, d.pathTo(name), flags|unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return os.NewFile(uintptr(fd), name), fd, nil
}

// OpenFile opens an entry that lstat has shown to be a regular file.
func (d *Dir) OpenFile(name string) (*os.File, error) {
	// Without O_NONBLOCK, a pipe put in the file's place would block for ever.
	file, _, err := d.open(name, unix.O_NONBLOCK)
	return file, err
}

// A Listing says whether a directory's first page is read when it is opened.
type Listing bool

// An Unlisted directory is only asked for entries by name.
const (
	Listed   Listing = false
	Unlisted Listing = true
)

// InTree returns those of the names that may be asked for. Beside an operand, a name is not in the tree.
func (d *Dir) InTree(names []string) []string {
	if d.IsOpen() {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(d.FirstPage.Names, name) })
}

// Enter opens a subdirectory.
func (d *Dir) Enter(name string, lists Listing) (*Dir, error) {
	if d.below != "" {
		return aboveSource(d.prefix+name+"/", d.device, d.below), nil
	}
	file, fd, err := d.open(name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	sub := &Dir{file: file, fd: fd, device: d.device}
	if lists == Unlisted {
		sub.FirstPage.Last = true
		return sub, nil
	}
	sub.FirstPage, err = sub.NextPage()
	if err != nil {
		sub.Close()
		return nil, err
	}
	return sub, nil
}

// NextPage reads on, after a page that was not the last.
func (d *Dir) NextPage() (Page, error) {
	names, err := d.file.Readdirnames(PageSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.Sort(names)
	return Page{Names: names, Last: len(names) < PageSize}, err
}

// Lstat asks the storage for a name, whatever the listing had.
func (d *Dir) Lstat(name string) (entry Entry, exists bool, err error) {
	var st unix.Stat_t
	err = uninterrupted(func() error { return lstatAt(d.fd, d.pathTo(name), &st) })
	if err == unix.ENOENT { //nolint:errorlint // a bare errno
		return Entry{}, false, nil
	}
	entry = newEntry(&st)
	entry.IsMountPoint = entry.Inode.Device != d.device && d.below == ""
	return entry, err == nil, err
}

// Readlink returns what a symbolic link points to.
func (d *Dir) Readlink(name string) (string, error) {
	var buffer [unix.PathMax]byte
	var n int
	err := uninterrupted(func() (err error) {
		n, err = unix.Readlinkat(d.fd, d.pathTo(name), buffer[:])
		return err
	})
	return string(buffer[:max(n, 0)]), err
}

// Close closes the directory, if it is open.
func (d *Dir) Close() {
	if d.file != nil {
		_ = d.file.Close() // it was only read
	}
}
