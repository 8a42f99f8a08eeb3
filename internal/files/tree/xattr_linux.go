package tree

import (
	"errors"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadsACLs says whether Attributes can have this system's ACLs.
const ReadsACLs = true

const errNoXattr = unix.ENODATA

// hasXattrAt reports whether the calls of Linux 6.13 are there, and no sandbox forbids them.
// Without them an entry is reached through /proc, which is as safe but slower.
var hasXattrAt = sync.OnceValue(func() bool {
	_, err := listxattrat(unix.AT_FDCWD, "/", nil)
	return err != unix.ENOSYS && err != unix.EPERM //nolint:errorlint // a bare errno
})

// A nameRoom holds a name for a system call, on the stack.
type nameRoom [128]byte

// terminate returns a copy of name with a NUL after it.
func (room *nameRoom) terminate(name string) (*byte, error) {
	if len(name) >= len(room) || strings.IndexByte(name, 0) >= 0 {
		return unix.BytePtrFromString(name)
	}
	room[copy(room[:], name)] = 0
	return &room[0], nil
}

func throughProc(dirFD int, name string) string {
	if dirFD == unix.AT_FDCWD {
		return name
	}
	return "/proc/self/fd/" + strconv.Itoa(dirFD) + "/" + name
}

var errNoProc = errors.New("extended attributes and ACLs need Linux 6.13, or /proc mounted")

var hasProc = sync.OnceValue(func() bool { return unix.Access("/proc/self/fd", unix.F_OK) == nil })

func listXattrs(dirFD int, name string, into []byte) (int, error) {
	switch {
	case hasXattrAt():
		return listxattrat(dirFD, name, into)
	case !hasProc(): // or each entry would seem to have gone
		return 0, errNoProc
	}
	return unix.Llistxattr(throughProc(dirFD, name), into)
}

func getXattr(dirFD int, name, xattr string, into []byte) (int, error) {
	if hasXattrAt() {
		return getxattrat(dirFD, name, xattr, into)
	}
	return unix.Lgetxattr(throughProc(dirFD, name), xattr, into)
}

//nolint:gosec // package unix has no wrapper for this call
func listxattrat(dirFD int, name string, into []byte) (int, error) {
	var room nameRoom
	path, err := room.terminate(name)
	if err != nil {
		return 0, err
	}
	size, _, errno := unix.Syscall6(unix.SYS_LISTXATTRAT, uintptr(dirFD), uintptr(unsafe.Pointer(path)), unix.AT_SYMLINK_NOFOLLOW,
		uintptr(unsafe.Pointer(unsafe.SliceData(into))), uintptr(len(into)), 0)
	if errno != 0 {
		return 0, errno
	}
	return int(size), nil
}

// xattrArgs is the kernel's struct xattr_args.
type xattrArgs struct {
	value   uint64
	size, _ uint32
}

//nolint:gosec // package unix has no wrapper for this call
func getxattrat(dirFD int, name, xattr string, into []byte) (int, error) {
	var room nameRoom
	path, err := room.terminate(name)
	if err != nil {
		return 0, err
	}
	var keyRoom nameRoom
	key, err := keyRoom.terminate(xattr)
	if err != nil {
		return 0, err
	}
	// The buffer's address travels as a number, so it must stay where it is.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := xattrArgs{size: uint32(len(into))}
	if len(into) > 0 {
		pinner.Pin(&into[0])
		args.value = uint64(uintptr(unsafe.Pointer(&into[0])))
	}
	size, _, errno := unix.Syscall6(unix.SYS_GETXATTRAT, uintptr(dirFD), uintptr(unsafe.Pointer(path)), unix.AT_SYMLINK_NOFOLLOW,
		uintptr(unsafe.Pointer(key)), uintptr(unsafe.Pointer(&args)), unsafe.Sizeof(args))
	if errno != 0 {
		return 0, errno
	}
	return int(size), nil
}
