package listing

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
)

const (
	digestSize = 16
	// NamesPerThread is how many names one thread should give to Fill at a time.
	NamesPerThread = 16
	// NamesPerLookUp is how many names one call of LookUp should be given, so that the items fit in an answer.
	NamesPerLookUp = blockSize
)

// A Lister turns names into items, and items into digests. Both machines must have the same one, but for MapOwners.
type Lister struct {
	Criteria scan.Criteria
	Transfer files.Transfer
	Scope    *scan.Scope
	// WantsUpdates is false if only the names and types matter.
	WantsUpdates bool
	// User is the account that will run the repair, on the target's machine.
	User tree.User
	// MapOwners gives the target's numbers for a user and a group of this
	// machine. It is nil on the machine that has the target, and under --numeric-ids.
	MapOwners func(uid, gid uint32) (uint32, uint32)
}

// TargetOwners returns the numbers that the target's machine has for a user and a group of this one.
func (l *Lister) TargetOwners(uid, gid uint32) (targetUID, targetGID uint32) {
	if l.MapOwners == nil {
		return uid, gid
	}
	return l.MapOwners(uid, gid)
}

// ComparesTime reports whether an entry's modification time counts.
func (l *Lister) ComparesTime(entry *tree.Entry) bool {
	switch format := entry.Format(); {
	case l.Criteria.SizeOnly:
		return false
	case format == unix.S_IFREG: // even without --times, rsync copies a file whose time differs
		return l.Transfer.Times || !l.Criteria.Checksum
	case format == unix.S_IFDIR && l.Transfer.OmitDirTimes, format == unix.S_IFLNK && l.Transfer.OmitLinkTimes:
		return false
	}
	return l.Transfer.Times
}

// SortNames reads the rest of the directory at path, and returns the names that
// are in scope. For a directory that is to be deleted it returns all, since any
// name keeps it from going.
func (l *Lister) SortNames(dir *tree.Dir, path string, toBeDeleted bool) (*SortedNames, error) {
	return sortNames(dir, func(name string) bool {
		below := files.JoinPath(path, name)
		return toBeDeleted || l.Scope.Reaches(below) && !l.Scope.ExcludesAnyType(below)
	})
}

// Fill sets items[i] for each names[i] of the directory at path. It leaves a
// blank for a name that has gone, so that threads can fill one slice side by side.
func (l *Lister) Fill(items []Item, dir *tree.Dir, path string, names []string, ofTarget bool) {
	for i, name := range names {
		if !l.Scope.Rules.Empty() && l.Scope.ExcludesAnyType(files.JoinPath(path, name)) {
			items[i] = Item{Name: name, Err: &Error{Text: "it is excluded"}}
			continue
		}
		entry, exists, err := dir.Lstat(name)
		if err != nil {
			items[i] = Item{Name: name, Err: NewError(err)}
		} else if exists {
			items[i] = l.Item(dir, name, &entry, ofTarget)
		}
	}
}

// WithoutBlanks drops what Fill has left blank.
func WithoutBlanks(items []Item) []Item {
	return slices.DeleteFunc(items, func(it Item) bool { return it.Name == "" })
}

// LookUp returns the items of those names that a directory has, whatever its listing says.
func (l *Lister) LookUp(dir *tree.Dir, path string, names []string, ofTarget bool) []Item {
	names = dir.InTree(names)
	items := make([]Item, len(names))
	l.Fill(items, dir, path, names, ofTarget)
	return WithoutBlanks(items)
}

// Item returns the item of an entry. What the criteria ignore stays zero, so that it can't change a digest.
func (l *Lister) Item(dir *tree.Dir, name string, entry *tree.Entry, ofTarget bool) Item {
	it := Item{Name: name, Mode: entry.Mode, IsMountPoint: l.Criteria.OneFileSystem && entry.IsDir() && entry.IsMountPoint}
	switch entry.Format() {
	case unix.S_IFREG:
		it.Size = entry.Size
	case unix.S_IFCHR, unix.S_IFBLK:
		it.Major, it.Minor = unix.Major(entry.Rdev), unix.Minor(entry.Rdev)
	case unix.S_IFLNK:
		it.Mode = unix.S_IFLNK // a link's permissions are never compared
		if l.WantsUpdates {
			target, err := dir.Readlink(name)
			it.LinkTarget, it.LinkTargetErr = target, NewError(err)
		}
	}
	if l.Criteria.HardLinks && entry.Links > 1 && !entry.IsDir() {
		it.Links = Links{Device: entry.Inode.Device, Inode: entry.Inode.Number, Count: entry.Links}
	}
	if !l.WantsUpdates {
		return it
	}
	it.UID, it.GID = l.TargetOwners(entry.UID, entry.GID)
	if !l.Transfer.Perms {
		it.Mode = entry.Format()
	}
	if l.ComparesExtras() {
		extras, err := l.Extras(dir, name, entry, ofTarget)
		it.Extras, it.ExtrasErr = extras, NewError(err)
	}
	if l.ComparesTime(entry) || l.Transfer.Update && entry.Format() == unix.S_IFREG {
		it.Sec = entry.Mtime.Sec
		if l.Criteria.ModifyWindow < 0 {
			it.Nsec = entry.Mtime.Nsec
		}
	}
	return it
}

// A Digest stands for the items of a span. Where a source's Hash equals the
// target's, none of the entries differs, except perhaps in content or hard links.
type Digest struct {
	// Hash is empty if something couldn't be read.
	Hash string
	// Items are those that went into it: all that the rules let through.
	Items []Item
}

// Digest hashes the items of the directory at path.
func (l *Lister) Digest(path string, items []Item, ofTarget bool) Digest {
	covered := make([]Item, 0, len(items))
	hash := sha256.New()
	var text []byte
	for _, it := range items {
		if it.Err != nil || it.LinkTargetErr != nil || it.ExtrasErr != nil {
			return Digest{}
		}
		if !l.Scope.Rules.Empty() && l.Scope.Rules.Excludes(files.JoinPath(path, it.Name), it.format() == unix.S_IFDIR) {
			continue
		}
		covered = append(covered, it)
		text = l.appendHashed(text[:0], &it, ofTarget)
		hash.Write(text)
	}
	return Digest{Hash: string(hash.Sum(nil)[:digestSize]), Items: covered}
}

// appendHashed appends what a digest covers of an item.
func (l *Lister) appendHashed(text []byte, it *Item, ofTarget bool) []byte {
	text = append(append(text, it.Name...), 0)
	text = append(append(text, it.LinkTarget...), 0)
	for _, hash := range []string{it.Extras.ACLs, it.Extras.Xattrs} {
		text = append(binary.AppendVarint(text, int64(len(hash))), hash...)
	}
	numbers := [8]int64{int64(it.format())}
	if l.WantsUpdates {
		uid, gid := l.comparableOwners(it, ofTarget)
		if !l.Transfer.Owner {
			uid = 0
		}
		if !l.Transfer.Group {
			gid = 0
		}
		numbers = [8]int64{int64(it.Mode), int64(uid), int64(gid), int64(it.Major), int64(it.Minor), it.Size, it.Sec, it.Nsec}
	}
	for _, n := range numbers {
		text = binary.AppendVarint(text, n)
	}
	var isMountPoint int64
	if it.IsMountPoint {
		isMountPoint = 1
	}
	return binary.AppendVarint(text, isMountPoint)
}

// comparableOwners replaces an owner or a group that the user can't set by the
// user's own. A copy that an ordinary user has made then matches its source.
func (l *Lister) comparableOwners(it *Item, ofTarget bool) (uid, gid uint32) {
	if l.User.IsRoot() {
		return it.UID, it.GID
	}
	// A user can change the group of their own files, to one that they are in.
	groupCounts := l.User.InGroup(it.GID)
	if ofTarget {
		groupCounts = it.UID == l.User.UID
	}
	if groupCounts {
		return l.User.UID, it.GID
	}
	return l.User.UID, l.User.GID
}
