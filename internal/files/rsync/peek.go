package rsync

import (
	"context"
	"errors"
	"syscall"

	"syncpipe/internal/files"
)

// Peek returns the name of some entry of a directory, or "" if it is empty,
// missing or no directory.
func (c *Client) Peek(ctx context.Context, dir files.Place) (string, error) {
	if !dir.Remote() {
		return files.PeekLocal(dir)
	}
	var name string
	err := c.Run(ctx, Call{Args: []string{"-ndlD"}, From: dir.Dir(), To: c.Empty(), Item: func(item Item) error {
		if item.Path != files.Root {
			name = item.Path
		}
		return nil
	}})
	if isNoSuchDir(err) {
		return "", nil
	}
	if name != "" {
		return name, nil
	}
	return "", IgnoreVanished(err)
}

// isNoSuchDir reports whether a run failed because its source is missing or no directory.
func isNoSuchDir(err error) bool {
	exit, ok := errors.AsType[*ExitError](err)
	if !ok || len(exit.Problems) == 0 || !exit.Problems[0].Has("change_dir") {
		return false
	}
	errno := exit.Problems[0].Errno()
	return errno == syscall.ENOENT || errno == syscall.ENOTDIR
}
