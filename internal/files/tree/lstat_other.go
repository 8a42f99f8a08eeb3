//go:build !linux || !amd64

package tree

import "golang.org/x/sys/unix"

func lstatAt(dirFD int, name string, st *unix.Stat_t) error {
	return unix.Fstatat(dirFD, name, st, unix.AT_SYMLINK_NOFOLLOW)
}
