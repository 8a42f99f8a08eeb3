package compare

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/wire"
)

// An inode tells a file from all others on the machine.
type inode struct {
	device, number uint64
}

// An entry is what lstat says of a name.
type entry struct {
	inode
	mode     uint32
	uid, gid uint32
	links    int
	rdev     uint64
	size     int64
	mtime    unix.Timespec
	foreign  bool // on another file system than its operand
}

//nolint:unconvert // the types differ between systems
func newEntry(st *unix.Stat_t) entry {
	return entry{
		inode: inode{uint64(st.Dev), st.Ino}, mode: uint32(st.Mode), uid: st.Uid, gid: st.Gid,
		links: int(st.Nlink), rdev: uint64(st.Rdev), size: st.Size, mtime: st.Mtim,
	}
}

func (e *entry) format() uint32 { return e.mode & unix.S_IFMT }

func (e *entry) isDir() bool { return e.format() == unix.S_IFDIR }

func (e *entry) fileType() wire.FileType {
	switch e.format() {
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

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// gone reports whether opening failed because the entry is no longer what lstat saw.
func gone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// A user is the account that will run the repair.
type user struct {
	UID, GID uint32
	Groups   []int
}

func currentUser() (user, error) {
	groups, err := os.Getgroups()
	return user{uint32(os.Geteuid()), uint32(os.Getegid()), groups}, err
}

func (u user) inGroup(gid uint32) bool { return gid == u.GID || slices.Contains(u.Groups, int(gid)) }

// attributes appends the ways, other than content, in which two entries of one
// type differ. Owner and group count only where u could set them.
func (c Criteria) attributes(why []wire.Reason, source, target *entry, u user) []wire.Reason {
	apart := source.mtime.Sec - target.mtime.Sec
	switch {
	case c.SizeOnly:
	case max(apart, -apart) > int64(max(c.ModifyWindow, 0)):
		why = append(why, wire.WhyMtime)
	case c.ModifyWindow < 0 && source.mtime.Nsec != target.mtime.Nsec:
		why = append(why, wire.WhyNanoseconds)
	}
	if source.mode != target.mode && source.format() != unix.S_IFLNK {
		why = append(why, wire.WhyMode)
	}
	if source.uid != target.uid && u.UID == 0 {
		why = append(why, wire.WhyOwner)
	}
	if source.gid != target.gid && (u.UID == 0 || u.UID == target.uid && u.inGroup(source.gid)) {
		why = append(why, wire.WhyGroup)
	}
	return why
}

// ownershipLeftOut reports whether the owners or groups differ, and attributes has not said so in why.
func ownershipLeftOut(why []wire.Reason, source, target *entry) bool {
	return source.uid != target.uid && !slices.Contains(why, wire.WhyOwner) ||
		source.gid != target.gid && !slices.Contains(why, wire.WhyGroup)
}
