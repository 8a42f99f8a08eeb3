package repair

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// phantom is a name that no source has. Listing "./" and then it makes rsync
// send the top directory without what that holds, as "." would.
const phantom = ".syncpipe-no-such-entry-5d1c7e"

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

// entries spells paths for rsync's list, which drops an entry that starts with
// '#' or ';'. A leading "./" also sends the top directory's mode and time,
// which is right only if the source stands for the target's.
func (s *source) entries(paths []string) []string {
	lead := "/"
	if s.Top == files.Root {
		lead = "./"
	}
	entries := make([]string, len(paths))
	for i, path := range paths {
		if path == files.Root {
			path = phantom
		}
		entries[i] = lead + path
	}
	return entries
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
	if !s.Remote() && len(t.options.Only(follows)) == 0 {
		info, err := os.Lstat(s.Path)
		s.tops[s.Top], s.hasDir = true, err == nil && info.IsDir()
		return files.Cause(err)
	}
	call := t.lookAt(s, func(item rsync.Item) {
		s.tops[item.Path], s.hasDir = true, s.hasDir || item.Type == wire.Dir
	})
	if s.Top == files.Root {
		call = call.List(s.entries([]string{files.Root}))
	} else {
		call.From = s.Place
	}
	if err := rsync.IgnoreVanished(t.client.Run(ctx, call)); err != nil || len(s.tops) > 0 {
		return err
	}
	return os.ErrNotExist
}

// lookAt returns a call that changes nothing, and shows each entry of the source to see.
func (t *Target) lookAt(s *source, see func(rsync.Item)) rsync.Call {
	return rsync.Call{
		Args: append(t.options.Only(follows).Args(), "-ndlD", "--ignore-missing-args"), From: s.Base, To: t.client.Empty(),
		Item: func(item rsync.Item) error {
			see(item)
			return nil
		},
	}
}

// look returns those of the paths that the source has, and their ancestors.
// rsync follows links to reach a path, so it may show what isn't in the tree.
func (t *Target) look(ctx context.Context, s *source, paths []string) (map[string]rsync.Item, error) {
	found := map[string]rsync.Item{}
	call := t.lookAt(s, func(item rsync.Item) { found[item.Path] = item })
	return found, rsync.IgnoreVanished(t.client.Run(ctx, call.List(s.entries(paths))))
}

// refuseEmpty returns an error if a source directory is empty or gone, and
// else notes a witness.
func (t *Target) refuseEmpty(ctx context.Context, s *source) error {
	if t.Rsync.AllowEmptySource || !s.hasDir || s.Wild() {
		return nil
	}
	name, err := t.client.Peek(ctx, s.Place)
	if err != nil {
		return err
	} else if name == "" {
		return rsync.EmptySourceError(s.Source)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.witness = files.JoinPath(s.Top, name)
	return nil
}

// present returns those of the paths that the source has. It fails if the
// source is empty, for a mount may go away at any time.
func (t *Target) present(ctx context.Context, s *source, paths []string) (map[string]rsync.Item, error) {
	s.mu.Lock()
	witness := s.witness
	s.mu.Unlock()
	asked := paths
	if witness != "" {
		asked = append(slices.Clip(paths), witness)
	}
	found, err := t.look(ctx, s, asked)
	if _, ok := found[witness]; err == nil && !ok {
		err = t.refuseEmpty(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	return t.trace(ctx, s, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return found[path].Path == "" }), nil)
}

// trace follows paths into the source a level at a time, and so through real
// directories only. With fold, it takes names that fold alike for the same.
func (t *Target) trace(ctx context.Context, s *source, paths []string, fold func(string) string) (map[string]rsync.Item, error) {
	key := fold
	if fold == nil {
		key = func(path string) string { return path }
	}
	found := map[string]rsync.Item{}        // by key
	dirs := map[string][]string{".": {"."}} // the source's spellings of each key
	for depth := 1; ; depth++ {
		wanted, entries := map[string]bool{}, map[string]bool{}
		for _, path := range paths {
			names := strings.SplitN(path, "/", depth+1)
			if len(names) < depth {
				continue
			}
			step := strings.Join(names[:depth], "/")
			wanted[key(step)] = true
			for _, dir := range dirs[key(files.Parent(step))] {
				switch {
				case fold == nil, dir == files.Root && s.Top != files.Root:
					entries["/"+step] = true
				default:
					entries["./"+dir+"/"] = true // the slash lists what it holds
				}
			}
		}
		if len(entries) == 0 {
			break
		}
		call := t.lookAt(s, func(item rsync.Item) {
			if k := key(item.Path); wanted[k] {
				if found[k] = item; item.Type == wire.Dir {
					dirs[k] = append(dirs[k], item.Path)
				}
			}
		})
		if err := rsync.IgnoreVanished(t.client.Run(ctx, call.List(slices.Sorted(maps.Keys(entries))))); err != nil {
			return nil, err
		}
	}
	result := map[string]rsync.Item{}
	for _, path := range paths {
		if item, ok := found[key(path)]; ok {
			result[path] = item
		}
	}
	return result, nil
}
