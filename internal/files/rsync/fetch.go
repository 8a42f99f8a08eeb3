package rsync

import (
	"context"
	"os"
	"path/filepath"

	"syncpipe/internal/files"
)

// Fetch copies one file of a source to this machine, and calls read with the
// name of the copy. If the source has no such file, there is none of that name.
func (c *Client) Fetch(ctx context.Context, source files.Source, path string, read func(name string) ([]byte, error)) ([]byte, error) {
	dir, err := os.MkdirTemp(c.scratch, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // Close tries again
	call := Call{Args: []string{"--copy-links", "--ignore-missing-args", "--perms", "--chmod=u+rwX"}, To: files.Place{Path: dir}.Dir()}
	if err := IgnoreVanished(c.Run(ctx, call.ListFrom(source, []string{path}))); err != nil {
		return nil, err
	}
	return read(filepath.Join(dir, path))
}
