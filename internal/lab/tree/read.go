package tree

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Read describes the tree at root. A group of hard links gets its first path
// as Inode, so that trees which are linked alike come out equal.
func Read(root string) (Tree, error) {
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
