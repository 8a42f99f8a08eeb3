// Package listing puts a directory into a form that two machines can compare.
//
// Its names are sorted and cut into spans. Each entry of a span becomes an Item,
// and the items a digest. Only a span whose digests differ needs to be sent.
// The fields of these types are part of the protocol of package remote.
package listing

import (
	"errors"
	"io/fs"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/tree"
)

// An Item is all that a comparison may ask of a name, read beforehand so that
// it can be hashed or sent. Two machines may have different numbers for one
// user or group, so a source's item has those that the target's machine uses.
type Item struct {
	Name           string
	Mode, UID, GID uint32
	Major, Minor   uint32 // of a device
	Size           int64
	Sec, Nsec      int64 // the modification time
	IsMountPoint   bool
	LinkTarget     string // of a symbolic link
	Links          Links
	Extras         Extras
	// Err is why the entry couldn't be read. The other two are for just those fields.
	Err, LinkTargetErr, ExtrasErr *Error
}

// Links is zero unless hard links are compared, and the entry has several names.
type Links struct {
	Device, Inode uint64
	Count         int
}

func (it *Item) format() uint32 { return it.Mode & unix.S_IFMT }

// IsPlausible reports whether a file system could have given the item.
func (it *Item) IsPlausible() bool {
	if it.Err != nil {
		return true
	}
	formats := []uint32{unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK, unix.S_IFCHR, unix.S_IFBLK, unix.S_IFIFO, unix.S_IFSOCK}
	return it.Size >= 0 && slices.Contains(formats, it.format())
}

// lastMadeUpInode numbers the inodes that Entry makes up.
var lastMadeUpInode atomic.Uint64

// Entry returns the item as lstat would give it. An item with one name carries
// no inode, so it gets one that equals no other.
func (it *Item) Entry() tree.Entry {
	inode := tree.Inode{Device: it.Links.Device, Number: it.Links.Inode}
	if it.Links.Count < 2 {
		inode = tree.Inode{Device: math.MaxUint64, Number: lastMadeUpInode.Add(1)}
	}
	return tree.Entry{
		Inode: inode, Links: it.Links.Count, IsMountPoint: it.IsMountPoint,
		Mode: it.Mode, UID: it.UID, GID: it.GID, Rdev: unix.Mkdev(it.Major, it.Minor),
		Size: it.Size, Mtime: unix.Timespec{Sec: it.Sec, Nsec: it.Nsec},
	}
}

// Names returns the name of each item.
func Names(items []Item) []string {
	names := make([]string, len(items))
	for i := range items {
		names[i] = items[i].Name
	}
	return names
}

// An Error is an error in a form that means the same on every system.
type Error struct {
	Text         string
	Gone, Denied bool
}

// NewError converts an error, and keeps nil.
func NewError(err error) *Error {
	if err == nil {
		return nil
	}
	return &Error{Text: files.Cause(err).Error(), Gone: tree.IsGone(err), Denied: errors.Is(err, unix.EACCES)}
}

func (e *Error) Error() string { return e.Text }

// Is lets errors.Is find the two causes that a comparison tells apart.
func (e *Error) Is(err error) bool {
	return e.Gone && (err == unix.ENOENT || err == fs.ErrNotExist) || e.Denied && err == unix.EACCES
}

// OrNil returns e as an error that is nil if e is.
func (e *Error) OrNil() error {
	if e == nil {
		return nil
	}
	return e
}
