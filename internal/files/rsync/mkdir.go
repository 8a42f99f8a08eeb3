package rsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"syncpipe/internal/files"
)

// ReachedByPattern reports whether only a pattern leads to a place. If it is
// missing, rsync would then create one that has the pattern for its name.
func (c *Client) ReachedByPattern(at files.Place) bool {
	return at.Remote() && c.bypassesShell(at) && patternFor(at, at.Path) != at.Path
}

// MakeDir creates a directory if it is missing, and with parents those above it too.
func (c *Client) MakeDir(ctx context.Context, dir files.Place, parents bool) error {
	if !c.ReachedByPattern(dir) {
		args := []string{"--dirs"}
		if parents {
			args = append(args, "--mkpath")
		}
		return c.Run(ctx, Call{Args: args, From: c.Empty(), To: dir.Dir()})
	}
	if exists, err := c.hasDir(ctx, dir); exists || err != nil {
		return err
	}
	above, name := path.Split(strings.TrimRight(dir.Path, "/"))
	parent := files.Place{Host: dir.Host, Path: above}.Dir()
	if parents {
		if err := c.MakeDir(ctx, parent, true); err != nil {
			return err
		}
	} else if err := c.needDir(ctx, parent); err != nil {
		return err
	}
	// As an entry that is sent, the name is only text.
	model, err := os.MkdirTemp(c.scratch, "")
	if err != nil {
		return err
	}
	model = filepath.Join(model, name)
	if name != "." && name != ".." {
		if err := os.Mkdir(model, 0o777); err != nil { //nolint:gosec // as for Empty
			return err
		}
		if err := c.Run(ctx, Call{Args: []string{"--dirs", "--ignore-existing"}, From: files.Place{Path: model}, To: parent}); err != nil {
			return err
		}
	}
	return c.needDir(ctx, dir)
}

// PrepareForFile makes sure that a lone file that is sent to a place lands there.
func (c *Client) PrepareForFile(ctx context.Context, at files.Place, parents bool) error {
	if !c.ReachedByPattern(at) {
		return nil
	} else if strings.HasSuffix(at.Path, "/") {
		return c.MakeDir(ctx, at, parents)
	}
	if isDir, err := c.hasDir(ctx, at); isDir || err != nil {
		return err
	}
	probe := filepath.Join(c.scratch, "probe")
	if err := os.WriteFile(probe, nil, 0o600); err != nil {
		return err
	}
	if exists, err := c.finds(ctx, files.Place{Path: probe}, at); exists || err != nil {
		return err
	}
	return errors.New("a daemon, or rsync under -s, can't give a new file a path with a wildcard character; name the directory as DST, with a slash at its end")
}

func (c *Client) needDir(ctx context.Context, dir files.Place) error {
	exists, err := c.hasDir(ctx, dir)
	if err == nil && !exists {
		return fmt.Errorf("%s is missing, is no directory, or lies in one that can't be listed", dir)
	}
	return err
}

func (c *Client) hasDir(ctx context.Context, dir files.Place) (bool, error) {
	return c.finds(ctx, c.Empty(), dir.Dir())
}

// finds reports whether a dry run finds an entry of from's type at to. It only
// sends, which a write-only module allows.
func (c *Client) finds(ctx context.Context, from, to files.Place) (bool, error) {
	found := false
	err := c.Run(ctx, Call{Args: []string{"--dry-run", "--dirs"}, From: from, To: to, Item: func(item Item) error {
		found = !item.New
		return nil
	}})
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Has("mkdir ", "change_dir") {
		return false, nil
	}
	return found, err
}
