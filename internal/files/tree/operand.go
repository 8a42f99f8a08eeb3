package tree

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

// An Operand is a source or a target, ready to be walked.
type Operand struct {
	Entry Entry
	// Dir stands for the top directory of the target, and must be closed.
	Dir *Dir
	// Name is that of the operand itself in Dir.
	Name string
}

// OpenSource opens a source. If its contents go straight into the target, the Dir is the source
// itself. Otherwise it is the source's Base, and lists only the name that is, or leads to, the source.
func OpenSource(source files.Source, lists Listing) (Operand, error) {
	for _, dir := range source.Followed() {
		entry, err := Lstat(source.Base.Path + dir)
		if err == nil && entry.Format() == unix.S_IFLNK {
			return Operand{}, files.ImpliedLinkError(dir)
		}
	}
	entry, err := Lstat(source.Base.Path + source.Top)
	if err != nil {
		return Operand{}, err
	}
	operand := Operand{Entry: entry, Dir: aboveSource(source.Base.Path, entry.Inode.Device, source.Top), Name: OperandName(source)}
	switch {
	case source.Top == files.Root:
		operand.Dir, err = operand.Dir.Enter(files.Root, lists)
	case operand.Name == files.Root:
		operand.Entry, err = Lstat(source.Base.Path + files.Root)
	}
	return operand, err
}

// OperandName returns the Name that OpenSource gives. A source with implied directories is stood for by its Base.
func OperandName(source files.Source) string {
	if len(source.Implied()) > 0 {
		return files.Root
	}
	return source.Top
}

// OpenTarget opens a target. The Dir is nil if that is missing.
//
// If only has names, sorted, the Dir lists just those and need not be readable.
// If the target is no directory, the Dir has it under the empty name.
func OpenTarget(target files.Place, only []string, lists Listing) (Operand, error) {
	entry, err := statTarget(target.Path)
	switch {
	case errors.Is(err, unix.ENOENT):
		return Operand{}, nil
	case err != nil:
		return Operand{}, err
	case !entry.IsDir():
		return Operand{Entry: entry, Dir: unopened(target.Path, entry.Inode.Device, nil)}, nil
	}
	dir := unopened(target.Dir().Path, entry.Inode.Device, only)
	if len(only) == 0 {
		dir, err = dir.Enter(files.Root, lists)
	}
	return Operand{Entry: entry, Dir: dir, Name: files.Root}, err
}

// statTarget follows a symbolic link only if it leads to a directory, as rsync does.
func statTarget(path string) (Entry, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Stat(path, &st) })
	followed := newEntry(&st)
	switch {
	case err == nil && followed.IsDir():
		return followed, nil
	case err == nil, errors.Is(err, unix.ENOENT):
		return Lstat(path)
	}
	return Entry{}, err
}

// Absolute returns a path from the root as rsync spells it for its rules: from
// the real working directory, with no further link resolved.
func Absolute(name string) (string, error) {
	if path.IsAbs(name) {
		return path.Clean(name), nil
	}
	cwd, err := unix.Getwd()
	return path.Join(cwd, name), err
}
