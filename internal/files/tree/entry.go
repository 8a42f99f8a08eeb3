// Package tree reads a file tree on this machine without following symbolic links.
//
// Each name is opened relative to its open directory, so a directory that is
// swapped for a link meanwhile can't lead out of the tree.
package tree

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/wire"
)

// An Inode tells a file from all others on the machine.
type Inode struct {
	Device, Number uint64
}

// An Entry is what lstat says of a name.
type Entry struct {
	Inode    Inode
	Mode     uint32 // the type and the permissions
	UID, GID uint32
	Links    int
	Rdev     uint64
	Size     int64
	Mtime    unix.Timespec
	// IsMountPoint says that it is on another file system than its operand.
	IsMountPoint bool
}

//nolint:unconvert // the types differ between systems
func newEntry(st *unix.Stat_t) Entry {
	return Entry{
		Inode: Inode{uint64(st.Dev), st.Ino}, Mode: uint32(st.Mode), UID: st.Uid, GID: st.Gid,
		Links: int(st.Nlink), Rdev: uint64(st.Rdev), Size: st.Size, Mtime: st.Mtim,
	}
}

// Format returns the type bits of the mode, such as S_IFREG. It tells more types apart than Type.
func (e *Entry) Format() uint32 { return e.Mode & unix.S_IFMT }

// IsDir reports whether the entry is a directory.
func (e *Entry) IsDir() bool { return e.Format() == unix.S_IFDIR }

// Type returns the entry's type as a record gives it.
func (e *Entry) Type() wire.FileType {
	switch e.Format() {
	case unix.S_IFREG:
		return wire.Regular
	case unix.S_IFDIR:
		return wire.Dir
	case unix.S_IFLNK:
		return wire.Symlink
	case unix.S_IFCHR, unix.S_IFBLK:
		return wire.Device
	}
	return wire.Special
}

// Lstat returns the entry at a path. Unlike a Dir, it follows the links above the last name.
func Lstat(path string) (Entry, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Lstat(path, &st) })
	return newEntry(&st), err
}

// IsDir reports whether a path is a directory, and not a link to one.
func IsDir(path string) bool {
	entry, err := Lstat(path)
	return err == nil && entry.IsDir()
}

// IsGone reports whether opening failed because the entry is no longer what lstat saw.
func IsGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// uninterrupted repeats a call that a signal cut short, as happens on FUSE and CIFS.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return err
		}
	}
}

// A User is an account, which decides what owners and groups can be set.
type User struct {
	UID, GID uint32
	Groups   []int
}

// CurrentUser returns the account of this process.
func CurrentUser() (User, error) {
	groups, err := os.Getgroups()
	return User{uint32(os.Geteuid()), uint32(os.Getegid()), groups}, err
}

// IsRoot reports whether the user may set any owner, and make devices.
func (u User) IsRoot() bool { return u.UID == 0 }

// InGroup reports whether the user belongs to a group.
func (u User) InGroup(gid uint32) bool { return gid == u.GID || slices.Contains(u.Groups, int(gid)) }
