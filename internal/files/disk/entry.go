// Package disk reads a source and writes a target on this machine, for the native copier.
//
// Each name is reached through the handle of its directory, so a directory that
// is swapped for a symbolic link can't lead out of a tree. Requests and results
// are plain data, since the two ends of a copy may be on different machines.
package disk

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// A Time is a moment, as a file system keeps it.
type Time struct {
	Seconds, Nanoseconds int64
}

// A Version tells the states of a file apart: any write gives it a new one.
type Version struct {
	Size         int64
	Mtime, Ctime Time
}

// An Entry is all that is copied of a name, but for a file's content.
type Entry struct {
	Version
	Mode     uint32 // the type and the permissions
	UID, GID uint32
	Inode    tree.Inode
	Links    uint64
	// Major and Minor are the numbers of a device.
	Major, Minor uint32
	// HasHoles says that a file takes less room than its size.
	HasHoles   bool
	LinkTarget string
	// Xattrs holds the ACLs too, as Linux does.
	Xattrs map[string]string
}

//nolint:unconvert // the types differ between systems
func newEntry(st *unix.Stat_t) Entry {
	return Entry{
		Version: Version{
			Size:  st.Size,
			Mtime: Time{int64(st.Mtim.Sec), int64(st.Mtim.Nsec)},
			Ctime: Time{int64(st.Ctim.Sec), int64(st.Ctim.Nsec)},
		},
		Mode: uint32(st.Mode), UID: st.Uid, GID: st.Gid,
		Inode: tree.Inode{Device: uint64(st.Dev), Number: st.Ino}, Links: uint64(st.Nlink),
		Major: unix.Major(uint64(st.Rdev)), Minor: unix.Minor(uint64(st.Rdev)),
		HasHoles: st.Blocks*512 < st.Size,
	}
}

func (e *Entry) format() uint32 { return e.Mode & unix.S_IFMT }

func (e *Entry) permissions() uint32 { return e.Mode &^ unix.S_IFMT }

// Type returns the entry's type as a record gives it.
func (e *Entry) Type() wire.FileType { return (&tree.Entry{Mode: e.Mode}).Type() }

// IsPlausible reports whether some file system could have such an entry.
func (e *Entry) IsPlausible() bool {
	switch e.format() {
	case unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK, unix.S_IFCHR, unix.S_IFBLK, unix.S_IFIFO, unix.S_IFSOCK:
		const maxSize = 1 << 62 // leaves room to add to an offset
		return e.Size >= 0 && e.Size < maxSize && e.Mode <= 0xffff && e.Mtime.Nanoseconds >= 0 && e.Mtime.Nanoseconds < 1e9
	}
	return false
}

// An Outcome is what became of one entry. The zero value means that it was done.
type Outcome struct {
	Status repair.Status
	// Message, Errno and InSource are those of a repair.Failure.
	Message  string
	Errno    syscall.Errno
	InSource bool
	// First is, with NeedsContent, the position of the path that is to be written. Options may leave out those before it.
	First int
	// LinkInSource and LinkInTarget are the symbolic links that stood above the entry, if any.
	LinkInSource, LinkInTarget string
}

// IsFull reports whether the target has run out of room.
func (o Outcome) IsFull() bool { return o.Errno == unix.ENOSPC }

// Result returns the outcome as a repair.Copier reports it.
func (o Outcome) Result() repair.Result {
	if o.Status != repair.Failed {
		return repair.Result{Status: o.Status}
	}
	return repair.Result{Status: o.Status, Failure: repair.Failure{Err: errors.New(o.Message), Errno: o.Errno, InSource: o.InSource}}
}

var (
	errChanged     = sourceError{errors.New("it changed in the source while it was being copied")}
	errVanished    = errors.New("it is gone from the source")
	errDirNotEmpty = errors.New("the directory is not empty")
)

// A sourceError came of reading the source, not of writing the target.
type sourceError struct {
	error
}

func (e sourceError) Unwrap() error { return e.error }

func outcomeOf(err error) Outcome {
	switch {
	case err == nil:
		return Outcome{}
	case errors.Is(err, errVanished):
		return Outcome{Status: repair.Missing, LinkInSource: linkIn(err)}
	case errors.Is(err, errDirNotEmpty):
		return Outcome{Status: repair.DirNotEmpty}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return Outcome{Status: repair.Failed, Message: err.Error(), Errno: portable(errno), InSource: errors.As(err, new(sourceError))}
}

// portable returns a number with the same consequences that is the same on every system, as those up to ERANGE are.
func portable(errno syscall.Errno) syscall.Errno {
	switch {
	case errno == unix.EDQUOT:
		return unix.ENOSPC
	case errno == unix.ELOOP:
		return unix.ENOTDIR
	case errno == unix.ESTALE, errno == unix.ETIMEDOUT:
		return unix.EIO
	case errno > unix.ERANGE:
		return unix.EINVAL
	}
	return errno
}

func isUnsupported(err error) bool { return errors.Is(err, errors.ErrUnsupported) }
