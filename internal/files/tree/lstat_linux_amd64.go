package tree

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// lstatAt is unix.Fstatat without its copy of the name on the heap, which costs a scan a tenth of its time.
func lstatAt(dirFD int, name string, st *unix.Stat_t) error {
	var room nameRoom
	path, err := room.terminate(name)
	if err != nil {
		return err
	}
	//nolint:gosec // both pointers last for the call
	_, _, errno := unix.Syscall6(unix.SYS_NEWFSTATAT, uintptr(dirFD), uintptr(unsafe.Pointer(path)), uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
