package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Write creates the tree at root, which must not exist.
func (t Tree) Write(root string) error {
	paths := t.paths()
	firstName := map[string]string{}
	for _, path := range paths {
		entry, name := t[path], filepath.Join(root, path)
		var err error
		if first, ok := firstName[entry.Inode]; ok {
			err = os.Link(first, name)
		} else {
			err = entry.create(name)
		}
		if err != nil {
			return err
		}
		if entry.Inode != "" {
			firstName[entry.Inode] = name
		}
	}
	// Only now, since a directory may be read-only and filling it moves its time.
	for _, path := range slices.Backward(paths) {
		if err := t[path].setAttributes(filepath.Join(root, path)); err != nil {
			return err
		}
	}
	return nil
}

func (e Entry) create(name string) error {
	switch e.Mode.Type() {
	case fs.ModeDir:
		return os.Mkdir(name, 0o700)
	case fs.ModeSymlink:
		return os.Symlink(e.Content, name)
	case fs.ModeNamedPipe:
		return unix.Mkfifo(name, 0o600)
	default:
		return os.WriteFile(name, []byte(e.Content), 0o600)
	}
}

func (e Entry) setAttributes(name string) error {
	if e.Mode.Type() != fs.ModeSymlink {
		if err := os.Chmod(name, e.Mode); err != nil {
			return err
		}
	}
	return unix.Lutimes(name, []unix.Timeval{{Sec: e.Mtime}, {Sec: e.Mtime}})
}

// Remove deletes root and all under it, read-only directories included.
func Remove(root string) error {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o700)
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(root)
}
