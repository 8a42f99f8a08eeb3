package compare

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

const (
	digestSize = 16
	// noteChunk is how many names one thread notes in a row.
	noteChunk = 16
)

// A lister turns names into items, and items into digests, alike on both machines.
type lister struct {
	*Scan
	updates bool // are asked for
	user    user
}

func (l *lister) excluded(path string) bool {
	return l.Rules.Excludes(path, false) && l.Rules.Excludes(path, true)
}

// catalog leaves out the names that visit would pass over. Only in an extra
// directory do they matter, for they keep it from going.
func (l *lister) catalog(s *side, dir string, extra bool) (*catalog, error) {
	return newCatalog(s, func(name string) bool {
		path := files.JoinPath(dir, name)
		return extra || l.reaches(path) && !l.excluded(path)
	})
}

// note fills in an item for each name. That of a name that has gone stays blank.
func (l *lister) note(s *side, dir string, names []string, items []item) {
	for i, name := range names {
		if l.excluded(files.JoinPath(dir, name)) {
			items[i] = item{Name: name, Err: &failure{Text: "it is excluded"}}
		} else if e, exists, err := s.lstat(name); err != nil {
			items[i] = item{Name: name, Err: newFailure(err)}
		} else if exists {
			items[i] = l.item(&sighting{e, s, name})
		}
	}
}

// lookUp returns the items of those names that s has, though its listing lacked them.
func (l *lister) lookUp(s *side, dir string, names []string) []item {
	if !s.isListed() {
		return nil
	}
	items := make([]item, len(names))
	l.note(s, dir, names, items)
	return withoutBlanks(items)
}

func withoutBlanks(items []item) []item {
	return slices.DeleteFunc(items, func(it item) bool { return it.Name == "" })
}

// item leaves zero what no comparison will look at.
func (l *lister) item(at *sighting) item {
	it := item{Name: at.name, Mode: at.mode, Foreign: l.OneFileSystem && at.isDir() && at.foreign}
	switch at.format() {
	case unix.S_IFREG:
		it.Size = at.size
	case unix.S_IFCHR, unix.S_IFBLK:
		it.Major, it.Minor = unix.Major(at.rdev), unix.Minor(at.rdev)
	case unix.S_IFLNK:
		if it.Mode = unix.S_IFLNK; l.updates {
			target, err := at.readlink()
			it.Target, it.TargetErr = target, newFailure(err)
		}
	}
	if l.HardLinks && at.links > 1 && !at.isDir() {
		it.Links = links{at.device, at.number, at.links}
	}
	if !l.updates {
		return it
	}
	it.UID, it.GID = at.side.owners.ofEntry(&at.entry)
	if !l.SizeOnly {
		it.Sec = at.mtime.Sec
		if l.ModifyWindow < 0 {
			it.Nsec = at.mtime.Nsec
		}
	}
	return it
}

// digest returns a hash of the items that the rules let through, and those.
// Where a source's and a target's are equal, no entry among them differs but
// in content or hard links. It is empty if something couldn't be read.
func (l *lister) digest(t *tree, dir string, items []item) (string, []item) {
	covered := make([]item, 0, len(items))
	hash := sha256.New()
	var text []byte
	for _, it := range items {
		if it.Err != nil || it.TargetErr != nil {
			return "", nil
		} else if !l.Rules.Empty() && l.Rules.Excludes(files.JoinPath(dir, it.Name), it.format() == unix.S_IFDIR) {
			continue
		}
		covered = append(covered, it)
		text = append(append(append(append(text[:0], it.Name...), 0), it.Target...), 0)
		numbers := [9]int64{int64(it.format())}
		if l.updates {
			uid, gid := l.user.settled(t, &it)
			numbers = [9]int64{int64(it.Mode), int64(uid), int64(gid), int64(it.Major), int64(it.Minor), it.Size, it.Sec, it.Nsec}
		}
		if it.Foreign {
			numbers[8] = 1
		}
		for _, n := range numbers {
			text = binary.AppendVarint(text, n)
		}
		hash.Write(text)
	}
	return string(hash.Sum(nil)[:digestSize]), covered
}

// settled returns an item's owners with those that u can't set replaced by u's
// own, as in a copy that u has made.
func (u user) settled(t *tree, it *item) (uid, gid uint32) {
	switch {
	case u.UID == 0:
		return it.UID, it.GID
	case t.isTarget() && it.UID == u.UID, !t.isTarget() && u.inGroup(it.GID):
		return u.UID, it.GID
	}
	return u.UID, u.GID
}
