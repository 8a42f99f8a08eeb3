package tree

import "golang.org/x/sys/unix"

// ReadsACLs says whether Attributes can have this system's ACLs. Those of macOS are not POSIX's.
const ReadsACLs = false

const errNoXattr = unix.ENOATTR

// withEntry opens an entry for a call, since macOS has none for attributes that takes a directory.
func withEntry(dirFD int, name string, call func(fd int) (int, error)) (int, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(dirFD, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return 0, err
	}
	if format := st.Mode & unix.S_IFMT; format != unix.S_IFREG && format != unix.S_IFDIR && format != unix.S_IFLNK {
		return 0, unix.ENOTSUP // opening a device may act on it
	}
	fd, err := unix.Openat(dirFD, name, unix.O_RDONLY|unix.O_SYMLINK|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return call(fd)
}

func listXattrs(dirFD int, name string, into []byte) (int, error) {
	return withEntry(dirFD, name, func(fd int) (int, error) { return unix.Flistxattr(fd, into) })
}

func getXattr(dirFD int, name, xattr string, into []byte) (int, error) {
	return withEntry(dirFD, name, func(fd int) (int, error) { return unix.Fgetxattr(fd, xattr, into) })
}
