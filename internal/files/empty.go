package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ErrEmptySource is in the chain of every EmptySourceError.
var ErrEmptySource = errors.New("is empty, but the target is not")

// EmptySourceError refuses an empty source, which is often a missing mount.
func EmptySourceError(source Source) error {
	return fmt.Errorf("source %s %w; is it mounted? If it is meant to be empty, pass --allow-empty-source", source, ErrEmptySource)
}

// PeekLocal returns the name of some entry of a directory on this machine, or
// "" if it is empty, missing or no directory.
func PeekLocal(dir Place) (string, error) {
	name, err := firstName(dir.Dir().Path)
	holdsNothing := errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if err != nil && !holdsNothing {
		return "", fmt.Errorf("cannot read %s: %w", dir, Cause(err))
	}
	return name, nil
}

func firstName(path string) (string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(1)
	if err != nil {
		return "", err
	}
	return names[0], nil
}
