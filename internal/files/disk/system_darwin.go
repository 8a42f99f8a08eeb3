package disk

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

const dirHandleFlags = unix.O_RDONLY | unix.O_DIRECTORY

func hasUnnamedFiles(int) bool { return false }

func openUnnamed(int, uint32) (int, error) { return noFile, errors.ErrUnsupported }

func linkUnnamed(int, node) error { return errors.ErrUnsupported }

func reflink(_, _ int) error { return errors.ErrUnsupported }

func copyInKernel(_, _ int, _ int64, _ int) (int, error) { return 0, errors.ErrUnsupported }

func chmodDirHandle(fd int, mode uint32) error { return unix.Fchmod(fd, mode) }

func (n node) chmodByName(mode uint32) error {
	return unix.Fchmodat(n.dir, n.name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func (n node) setTimes(times *[2]unix.Timespec) error {
	return unix.UtimesNanoAt(n.dir, n.name, times[:], unix.AT_SYMLINK_NOFOLLOW)
}

// inDir runs a call that takes only a path, with the node's directory as this thread's own working directory.
func (n node) inDir(call func() error) error {
	if n.dir == unix.AT_FDCWD {
		return call()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.PthreadFchdir(n.dir); err != nil {
		return err
	}
	return errors.Join(call(), unix.PthreadFchdir(noFile))
}

func (n node) mknod(mode uint32, device uint64) error {
	return n.inDir(func() error {
		if mode&unix.S_IFMT == unix.S_IFIFO {
			return unix.Mkfifo(n.name, mode&^unix.S_IFMT)
		}
		return unix.Mknod(n.name, mode, int(device))
	})
}

func (n node) setXattr(name string, value []byte) error {
	return n.inDir(func() error { return unix.Lsetxattr(n.name, name, value, 0) })
}

func (n node) removeXattr(name string) error {
	return n.inDir(func() error { return unix.Lremovexattr(n.name, name) })
}
