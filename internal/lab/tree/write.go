package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Write creates the tree at root, which must not exist.
func (t Tree) Write(root string) error {
	paths := t.Paths()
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
		if inode := t[path].Inode; inode != "" && firstName[inode] != filepath.Join(root, path) {
			continue
		}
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
	case fs.ModeDevice:
		return unix.Mknod(name, unix.S_IFBLK|0o600, int(e.Device))
	case fs.ModeDevice | fs.ModeCharDevice:
		return unix.Mknod(name, unix.S_IFCHR|0o600, int(e.Device))
	}
	if e.Sparse {
		return writeSparse(name, e.Content)
	}
	return os.WriteFile(name, []byte(e.Content), 0o600)
}

func writeSparse(name, content string) error {
	const block = 4096
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	err = file.Truncate(int64(len(content)))
	for at := 0; at < len(content) && err == nil; at += block {
		if piece := content[at:min(at+block, len(content))]; strings.Trim(piece, "\x00") != "" {
			_, err = file.WriteAt([]byte(piece), int64(at))
		}
	}
	return errors.Join(err, file.Close())
}

func (e Entry) setAttributes(name string) error {
	// The mode comes after these: a new owner clears set-id bits, and an ACL sets the others.
	if e.UID != 0 || e.GID != 0 {
		if err := os.Lchown(name, e.UID, e.GID); err != nil {
			return err
		}
	}
	if err := writeXattrs(name, e.Xattrs); err != nil {
		return err
	}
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
