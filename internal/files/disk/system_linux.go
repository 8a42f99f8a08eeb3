package disk

import (
	"errors"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// dirHandleFlags open a directory without the right to list it.
const dirHandleFlags = unix.O_PATH | unix.O_DIRECTORY

// procPath is a path to an open file, for the calls that take no descriptor.
func procPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

var hasProc = sync.OnceValue(func() bool { return unix.Access("/proc/self/fd", unix.X_OK) == nil })

func (n node) path() string {
	if n.dir == unix.AT_FDCWD {
		return n.name
	}
	return procPath(n.dir) + "/" + n.name
}

const zfsMagic = 0x2fc12fc1

// hasUnnamedFiles reports whether openUnnamed is safe in a directory. Network and FUSE file systems
// may take the flag, and then fail to set the file's attributes, or report a failed write only on closing.
func hasUnnamedFiles(dir int) bool {
	var storage unix.Statfs_t
	if !hasProc() || unix.Fstatfs(dir, &storage) != nil {
		return false
	}
	switch uint32(storage.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

// openUnnamed makes a file that vanishes if this process dies.
func openUnnamed(dir int, mode uint32) (int, error) {
	fd, err := node{dir, ".", noFile}.open(unix.O_TMPFILE|unix.O_WRONLY, mode)
	if errors.Is(err, unix.EISDIR) { // the kernel doesn't know the flag
		err = errors.ErrUnsupported
	}
	return fd, err
}

// linkUnnamed gives a name to a file from openUnnamed.
func linkUnnamed(fd int, to node) error {
	err := unix.Linkat(fd, "", to.dir, to.name, unix.AT_EMPTY_PATH)
	if errors.Is(err, unix.ENOENT) { // before Linux 6.10, only root may take the short way
		err = unix.Linkat(unix.AT_FDCWD, procPath(fd), to.dir, to.name, unix.AT_SYMLINK_FOLLOW)
	}
	return err
}

func chmodDirHandle(fd int, mode uint32) error { return unix.Chmod(procPath(fd), mode) }

func (n node) chmodByName(mode uint32) error {
	err := unix.Fchmodat(n.dir, n.name, mode, unix.AT_SYMLINK_NOFOLLOW)
	if !isUnsupported(err) && !errors.Is(err, unix.EPERM) {
		return err
	}
	// Before Linux 6.6 chmod always follows a link, so the entry is pinned first.
	// Some containers answer the newer call with EPERM.
	fd, err := n.open(unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer release(fd)
	entry, err := statOpen(fd)
	if err != nil {
		return err
	}
	if entry.format() == unix.S_IFLNK {
		return unix.ELOOP
	}
	return unix.Chmod(procPath(fd), mode)
}

func (n node) setTimes(times *[2]unix.Timespec) error {
	if n.file == noFile {
		return unix.UtimesNanoAt(n.dir, n.name, times[:], unix.AT_SYMLINK_NOFOLLOW)
	}
	// This is futimens, which package unix lacks.
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(n.file), 0, uintptr(unsafe.Pointer(times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (n node) mknod(mode uint32, device uint64) error {
	return unix.Mknodat(n.dir, n.name, mode, int(device))
}

func (n node) setXattr(name string, value []byte) error {
	if n.file != noFile {
		return unix.Fsetxattr(n.file, name, value, 0)
	}
	return unix.Lsetxattr(n.path(), name, value, 0)
}

func (n node) removeXattr(name string) error {
	if n.file != noFile {
		return unix.Fremovexattr(n.file, name)
	}
	return unix.Lremovexattr(n.path(), name)
}

// reflink makes a file share all the blocks of another.
func reflink(to, from int) error { return unix.IoctlFileClone(to, from) }

// copyInKernel copies bytes to the same offset of another file.
func copyInKernel(to, from int, offset int64, length int) (int, error) {
	toOffset := offset
	return unix.CopyFileRange(from, &offset, to, &toOffset, length, 0)
}
