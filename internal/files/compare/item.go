package compare

import (
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// An item is what a comparison may ask of a name, noted beforehand so that it
// can be digested or sent. A source's owners are in the target's numbers.
type item struct {
	Name           string
	Mode, UID, GID uint32
	Major, Minor   uint32
	Size           int64
	Sec, Nsec      int64
	Foreign        bool
	Target         string // of a symbolic link
	Links          links
	Err, TargetErr *failure
}

// links is zero unless hard links are compared, and the entry has several names.
type links struct {
	Device, Inode uint64
	Count         int
}

func (it *item) format() uint32 { return it.Mode & unix.S_IFMT }

func (it *item) plausible() bool {
	formats := []uint32{unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK, unix.S_IFCHR, unix.S_IFBLK, unix.S_IFIFO, unix.S_IFSOCK}
	return it.Err != nil || it.Size >= 0 && slices.Contains(formats, it.format())
}

// loners numbers the entries that share their inode with no other.
var loners atomic.Uint64

func (it *item) entry() entry {
	e := entry{
		inode: inode{it.Links.Device, it.Links.Inode}, links: it.Links.Count, foreign: it.Foreign,
		mode: it.Mode, uid: it.UID, gid: it.GID, rdev: unix.Mkdev(it.Major, it.Minor),
		size: it.Size, mtime: unix.Timespec{Sec: it.Sec, Nsec: it.Nsec},
	}
	if e.links < 2 {
		e.inode = inode{math.MaxUint64, loners.Add(1)}
	}
	return e
}

// noted returns a view of s that has only these items, and answers from them.
// It borrows s's directory.
func (s *side) noted(items []item) *side {
	view := &side{tree: s.tree, fd: s.fd, prefix: s.prefix, far: s.far, quiet: s.quiet, whole: true, items: items, names: make([]string, len(items))}
	for i := range items {
		view.names[i] = items[i].Name
	}
	if items == nil {
		view.items = []item{}
	}
	return view
}

// recall returns the item of a name, or nil.
func (s *side) recall(name string) *item {
	if i, found := slices.BinarySearch(s.names, name); found {
		return &s.items[i]
	}
	return nil
}
