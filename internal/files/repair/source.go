package repair

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// A source is a SRC operand that has been found.
type source struct {
	files.Source
	// tops are its names in the target: one, unless a wildcard expands to more.
	tops   map[string]bool
	hasDir bool
	copied atomic.Bool // a record has asked for something from it

	mu      sync.Mutex
	witness string // a path that it had, as proof that it isn't empty
}

func (s *source) covers(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return s.Top == files.Root || s.tops[top]
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// findSources checks, once, that each source exists.
func (t *Target) findSources(ctx context.Context) error {
	t.preparing.Lock()
	defer t.preparing.Unlock()
	if t.sources != nil {
		return nil
	}
	sources := make([]*source, len(t.Job.Sources))
	for i, operand := range t.Job.Sources {
		sources[i] = &source{Source: operand, tops: map[string]bool{}}
		if err := t.find(ctx, sources[i]); err != nil {
			return fmt.Errorf("source %s: %w", operand, err)
		}
	}
	t.sources = sources
	return nil
}

func (t *Target) find(ctx context.Context, s *source) error {
	if !s.Remote() && len(t.options.Only(rsync.Follows)) == 0 {
		info, err := os.Lstat(s.Path)
		s.tops[s.Top], s.hasDir = true, err == nil && info.IsDir()
		return files.Cause(err)
	}
	call := t.lookup.Call(func(item rsync.Item) {
		s.tops[item.Path], s.hasDir = true, s.hasDir || item.Type == wire.Dir
	})
	if s.Top == files.Root {
		call = call.ListFrom(s.Source, []string{files.Root})
	} else {
		call.From = s.Place
	}
	if err := rsync.IgnoreVanished(t.client.Run(ctx, call)); err != nil || len(s.tops) > 0 {
		return err
	}
	return os.ErrNotExist
}

// behindLink returns a test of whether a local source now has a link above a
// path. rsync would follow it, and copy what lies outside the tree.
func (t *Target) behindLink(s *source) func(path string) bool {
	if s.Remote() || len(t.options.Only(rsync.Follows)) > 0 {
		return func(string) bool { return false }
	}
	links := map[string]bool{files.Root: false}
	var isBehind func(path string) bool
	isBehind = func(path string) bool {
		dir := files.Parent(path)
		if _, known := links[dir]; !known {
			info, err := os.Lstat(s.Base.Join(dir).Path)
			links[dir] = isBehind(dir) || err == nil && info.Mode()&os.ModeSymlink != 0
		}
		return links[dir]
	}
	return isBehind
}
