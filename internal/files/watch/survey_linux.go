package watch

import (
	"fmt"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"
)

// An identity tells whether a path still leads to what it did.
type identity struct {
	inode inode
	isDir bool
	mount uint64
	// uniqueMount says that the mount's number is never used again, as from Linux 6.8 on.
	uniqueMount bool
	// born tells a directory from a new one that has been given its number.
	born unix.StatxTimestamp
	// changed is set for all but a directory.
	changed unix.StatxTimestamp
}

// identify doesn't wait for the server of a network mount.
func identify(name string) (identity, error) {
	const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT | unix.AT_STATX_DONT_SYNC
	var st unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME|unix.STATX_MNT_ID_UNIQUE, &st); err != nil {
		return identity{}, err
	}
	id := identity{
		inode: inode{unix.Mkdev(st.Dev_major, st.Dev_minor), st.Ino}, isDir: st.Mode&unix.S_IFMT == unix.S_IFDIR,
		mount: st.Mnt_id, uniqueMount: st.Mask&unix.STATX_MNT_ID_UNIQUE != 0, born: st.Btime,
	}
	if !id.isDir {
		id.changed = st.Ctime
	}
	return id, nil
}

func descriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// A sighting is where a root was found. It is zero if the root is missing.
type sighting struct {
	real     string
	identity identity
}

func sight(root Root) (sighting, error) {
	fd, err := unix.Open(root.Path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return sighting{}, nil // it is looked for again, and the comparison says what is wrong with it
	}
	defer func() { _ = unix.Close(fd) }()
	var seen sighting
	if seen.real, err = os.Readlink(descriptorPath(fd)); err != nil {
		return sighting{}, err
	}
	seen.identity, err = identify(seen.real)
	if os.IsNotExist(err) {
		return sighting{}, nil
	}
	return seen, err
}

// A survey finds the roots, and the mounts below them. It holds none of them open, which would keep them from being unmounted.
type survey struct {
	roots []Root
	seen  []sighting
	// givenUp has the roots that are compared repeatedly. They are left alone, since a look at a dead mount never returns.
	givenUp map[int]bool
	// table is the open mount table, which polls as urgent once after each change.
	table int
}

func newSurvey(roots []Root) *survey {
	table, _ := unix.Open(mountTable, unix.O_RDONLY|unix.O_CLOEXEC, 0) // without /proc, sight fails too
	return &survey{roots: roots, seen: make([]sighting, len(roots)), givenUp: map[int]bool{}, table: table}
}

func (s *survey) close() { _ = unix.Close(s.table) }

// look returns the present layout, which is the old one if nothing has moved, and the roots that are not what they were.
// An area that is still the same is shared. stale says that a directory has moved, perhaps with a mount point in it.
func (s *survey) look(old *layout, stale bool) (now *layout, changedRoots []int) {
	events, err := unix.Poll([]unix.PollFd{{Fd: int32(s.table), Events: unix.POLLPRI}}, 0)
	remounted := events > 0 || err != nil
	for i, root := range s.roots {
		if s.givenUp[i] {
			continue
		}
		seen, err := sight(root)
		if err != nil {
			s.giveUp(old, i, err)
		}
		if seen != s.seen[i] {
			s.seen[i], changedRoots = seen, append(changedRoots, i)
		}
	}
	if !remounted && !stale && len(changedRoots) == 0 {
		return old, nil
	}

	now = &layout{roots: map[string][]int{}, areas: map[string]*area{}, listener: old.listener}
	for i, seen := range s.seen {
		if seen.real == "" {
			continue
		}
		now.roots[seen.real] = append(now.roots[seen.real], i)
		a := old.areas[seen.real]
		if a == nil || a.lost || a.identity != seen.identity {
			a = newArea(seen.real, seen.identity)
		}
		now.areas[seen.real] = a
		s.givenUp[i] = a.method == unwatched
	}
	s.addMounts(old, now, remounted)
	return now, changedRoots
}

func (s *survey) giveUp(l *layout, root int, err error) {
	s.givenUp[root] = true
	why := fmt.Sprintf("%s can't be watched, so it is compared repeatedly: %v", s.roots[root].Path, err)
	l.listener.tell(func(to Listener) { to.Blind(root, ".", why) })
}

func (s *survey) addMounts(old, now *layout, remounted bool) {
	points, err := mountPoints()
	for root := range s.roots {
		if err != nil && !s.givenUp[root] {
			s.giveUp(now, root, err)
		}
	}
	for _, point := range points {
		above := now.areaOf(path.Dir(point))
		if above == nil || now.areas[point] != nil || above.method == unwatched || above.method == leftOut {
			continue
		}
		id, err := identify(point)
		if os.IsNotExist(err) { // another mount hides it
			continue
		}
		a := old.areas[point]
		mayBeNew := remounted && !id.uniqueMount
		switch {
		case a != nil && !a.lost && (a.method == unwatched || a.method == leftOut && a.identity.mount == id.mount):
		case a != nil && !a.lost && a.identity == id && !mayBeNew:
		case !s.enters(now, point, id):
			a = &area{top: point, identity: id, method: leftOut}
		case err == nil && !id.isDir:
			a = &area{top: point, identity: id, method: unwatched, whyUnwatched: point + " is a file that is mounted on its own, so it is compared repeatedly"}
		default:
			a = newArea(point, id)
		}
		now.areas[point] = a
	}
}

// enters reports whether the job goes into a mount. As for rsync -x, a bind mount of the root's own device is no border.
func (s *survey) enters(l *layout, point string, id identity) bool {
	for root := range l.locate(point) {
		if !s.roots[root].OneFileSystem || s.seen[root].identity.inode.device == id.inode.device {
			return l.reaches(point)
		}
	}
	return false
}

func newArea(top string, id identity) *area {
	a := &area{top: top, identity: id}
	on := top
	if !id.isDir {
		on = path.Dir(top)
	}
	var st unix.Statfs_t
	err := unix.Statfs(on, &st)
	switch {
	case err != nil || id == identity{}:
		a.method, a.whyUnwatched = unwatched, top+" is on a mount that can't be looked at, so it is compared repeatedly"
	case !localFileSystems[uint32(st.Type)]:
		a.method = unwatched
		a.whyUnwatched = fmt.Sprintf("%s is on %s, whose changes this machine isn't told of, so it is compared repeatedly; "+
			"to avoid that, reach the files on the machine that stores them, with --remote-bin", top, describeFileSystem(uint32(st.Type)))
	case !id.isDir:
		a.method = leftOut // its identity has the time of its last change
	}
	a.fileSystem = st.Fsid
	return a
}

// localFileSystems change only through this kernel. Any other is taken to be shared.
var localFileSystems = map[uint32]bool{
	unix.EXT4_SUPER_MAGIC: true, unix.XFS_SUPER_MAGIC: true, unix.BTRFS_SUPER_MAGIC: true, unix.F2FS_SUPER_MAGIC: true,
	unix.BCACHEFS_SUPER_MAGIC: true, unix.REISERFS_SUPER_MAGIC: true, unix.NILFS_SUPER_MAGIC: true,
	unix.TMPFS_MAGIC: true, unix.RAMFS_MAGIC: true, unix.OVERLAYFS_SUPER_MAGIC: true,
	unix.MSDOS_SUPER_MAGIC: true, unix.EXFAT_SUPER_MAGIC: true, unix.UDF_SUPER_MAGIC: true,
	unix.SQUASHFS_MAGIC: true, unix.ISOFS_SUPER_MAGIC: true, unix.EROFS_SUPER_MAGIC_V1: true,
	0x2fc12fc1: true, // ZFS
	0x3153464a: true, // JFS
}

func describeFileSystem(magic uint32) string {
	switch magic {
	case unix.FUSE_SUPER_MAGIC:
		return "a FUSE mount"
	case unix.NFS_SUPER_MAGIC:
		return "an NFS mount"
	case unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return "an SMB mount"
	}
	return fmt.Sprintf("a file system of type %#x", magic)
}
