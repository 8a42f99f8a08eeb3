package watch

import (
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// deletedSuffix is what /proc puts after a name that is gone.
const deletedSuffix = " (deleted)"

// A handle is fanotify's name for a file: 8 bytes for the file system, 4 for a length, 4 for a type, and the rest.
type handle string

const handleHead = 16

func (h handle) int32At(offset int) int32 {
	return int32(binary.NativeEndian.Uint32([]byte(h[offset : offset+4])))
}

func (h handle) fileSystem() unix.Fsid { return unix.Fsid{Val: [2]int32{h.int32At(0), h.int32At(4)}} }

// open gives a descriptor that can't be read, and so causes no event.
func (h handle) open(mount int) (int, error) {
	return unix.OpenByHandleAt(mount, unix.NewFileHandle(h.int32At(12), []byte(h[handleHead:])), unix.O_PATH|unix.O_CLOEXEC)
}

// isStale reports whether a handle's file has been removed. ext4 gives ENOMEM while its number is being used anew.
func isStale(err error) bool {
	return errors.Is(err, unix.ESTALE) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOMEM)
}

// openMounts are the descriptors through which handles are opened. They
// are held for one reading only, since they keep a file system from being unmounted.
type openMounts struct {
	news         *news
	byFileSystem map[unix.Fsid][]int
}

// of returns a descriptor for each mount through which the roots reach a file system.
func (m *openMounts) of(fileSystem unix.Fsid) []int {
	if fds, known := m.byFileSystem[fileSystem]; known {
		return fds
	}
	var fds []int
	opened := map[uint64]bool{}
	for _, a := range m.news.layout.areas {
		if a.method != byFanotify || a.fileSystem != fileSystem || opened[a.identity.mount] {
			continue
		}
		fd, ok := openTop(a)
		if !ok {
			m.news.lose(a)
			continue
		}
		fds, opened[a.identity.mount] = append(fds, fd), true
	}
	if m.byFileSystem == nil {
		m.byFileSystem = map[unix.Fsid][]int{}
	}
	m.byFileSystem[fileSystem] = fds
	return fds
}

// openTop fails if an area is no longer where it was.
func openTop(a *area) (fd int, ok bool) {
	fd, err := unix.Open(a.top, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || inodeOf(&st) != a.identity.inode {
		_ = unix.Close(fd)
		return 0, false
	}
	return fd, true
}

func (m *openMounts) close() {
	for _, fds := range m.byFileSystem {
		for _, fd := range fds {
			_ = unix.Close(fd)
		}
	}
	clear(m.byFileSystem)
}

// A dirPath is where a directory is.
type dirPath struct {
	name string
	// below says that the directory's own path is too long to be told, and that it lies somewhere below name.
	below bool
	// inside says that it is in a root.
	inside bool
}

// findDir returns the zero dirPath for a directory that has been removed.
func findDir(h handle, mount int) (dirPath, error) {
	fd, err := h.open(mount)
	if isStale(err) {
		return dirPath{}, nil
	}
	for below := false; err == nil; below = true {
		var name string
		var st unix.Stat_t
		name, err = os.Readlink(descriptorPath(fd))
		removed := unix.Fstat(fd, &st) == nil && st.Nlink == 0
		if !errors.Is(err, unix.ENAMETOOLONG) {
			_ = unix.Close(fd)
			if removed {
				return dirPath{}, nil
			}
			return dirPath{name: name, below: below}, err
		}
		child := fd
		fd, err = unix.Openat(child, "..", unix.O_PATH|unix.O_CLOEXEC, 0)
		_ = unix.Close(child)
	}
	return dirPath{}, err
}
