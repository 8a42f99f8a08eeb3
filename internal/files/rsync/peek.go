package rsync

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"syncpipe/internal/files"
)

// Peek returns the name of some entry of a directory, or "" if it is empty,
// missing or no directory. c may be nil for a local one.
func (c *Client) Peek(ctx context.Context, dir files.Place) (string, error) {
	if !dir.Remote() {
		name, err := peekLocal(dir.Dir().Path)
		if err == nil || errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return name, nil
		}
		return "", fmt.Errorf("cannot read %s: %w", dir, files.Cause(err))
	}
	var name string
	err := c.Run(ctx, Call{Args: []string{"-ndlD"}, From: dir.Dir(), To: c.Empty(), Item: func(item Item) error {
		if item.Path != files.Root {
			name = item.Path
		}
		return nil
	}})
	if exit, ok := errors.AsType[*ExitError](err); ok && len(exit.Problems) > 0 && exit.Problems[0].Has("change_dir") {
		if errno := exit.Problems[0].Errno(); errno == syscall.ENOENT || errno == syscall.ENOTDIR {
			return "", nil
		}
	}
	if name != "" {
		return name, nil
	}
	return "", IgnoreVanished(err)
}

func peekLocal(path string) (string, error) {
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

// ErrEmptySource is in the chain of every EmptySourceError.
var ErrEmptySource = errors.New("is empty, but the target is not")

// EmptySourceError refuses to take an empty source at its word.
func EmptySourceError(source files.Source) error {
	return fmt.Errorf("source %s %w; is it mounted? If it is meant to be empty, pass --allow-empty-source", source, ErrEmptySource)
}
