package tree

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Read is ReadAll without owners, holes and extended attributes.
func Read(root string) (Tree, error) {
	t, err := ReadAll(root)
	for path, entry := range t {
		entry.UID, entry.GID, entry.Sparse, entry.Xattrs = 0, 0, false, nil
		t[path] = entry
	}
	return t, err
}

// ReadAll describes the tree at root. A group of hard links gets its first path
// as Inode, so that trees which are linked alike come out equal.
func ReadAll(root string) (Tree, error) {
	t := Tree{}
	firstPath := map[uint64]string{}
	err := filepath.WalkDir(root, func(name string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path, err := filepath.Rel(root, name)
		if err != nil {
			return err
		}
		entry, err := readEntry(name, found)
		if err != nil {
			return err
		}
		var stat unix.Stat_t
		if err := unix.Lstat(name, &stat); err != nil {
			return err
		}
		entry.UID, entry.GID = int(stat.Uid), int(stat.Gid)
		entry.Sparse = entry.Mode.IsRegular() && stat.Blocks*512 < stat.Size/2
		if entry.Mode&fs.ModeDevice != 0 {
			entry.Device = uint64(stat.Rdev) //nolint:unconvert,nolintlint // it is narrower on macOS
		}
		if entry.Mode.IsRegular() && stat.Nlink > 1 {
			if firstPath[stat.Ino] == "" {
				firstPath[stat.Ino] = path
			}
			entry.Inode = firstPath[stat.Ino]
		}
		t[path] = entry
		return nil
	})
	return t, err
}

func readEntry(name string, found fs.DirEntry) (Entry, error) {
	info, err := found.Info()
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Mode: info.Mode(), Mtime: info.ModTime().Unix()}
	if entry.Xattrs, err = readXattrs(name); err != nil {
		return Entry{}, err
	}
	switch {
	case entry.Mode.Type() == fs.ModeSymlink:
		entry.Mode = fs.ModeSymlink
		entry.Content, err = os.Readlink(name)
	case entry.Mode.IsRegular():
		var content []byte
		content, err = os.ReadFile(name)
		entry.Content = string(content)
	}
	return entry, err
}
