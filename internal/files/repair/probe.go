package repair

import (
	"context"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// lookAt returns a call that changes nothing, and shows each entry that it lists to see.
func (t *Target) lookAt(see func(rsync.Item)) rsync.Call {
	return rsync.Call{
		Args: append(t.options.Only(follows).Args(), "-ndlD", "--ignore-missing-args"), To: t.client.Empty(),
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
	call := t.lookAt(func(item rsync.Item) { found[item.Path] = item })
	return found, rsync.IgnoreVanished(t.client.Run(ctx, s.list(call, paths)))
}

// refuseEmpty returns an error if a source directory is empty or gone, and
// else notes a witness.
func (t *Target) refuseEmpty(ctx context.Context, s *source) error {
	if t.Rsync.AllowEmptySource || !s.hasDir || s.Wildcard {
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
	unsure, err := partial(err)
	if _, ok := found[witness]; err == nil && !ok {
		err = t.refuseEmpty(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	// The trouble may lie behind a link, where the tree doesn't reach.
	if unsure == nil {
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return found[path].Path == "" })
	}
	return t.trace(ctx, s, paths, nil)
}

// hidden reports whether the first source that has some ancestor of path has no directory there.
func (t *Target) hidden(ctx context.Context, path string, earlier []*source) (bool, error) {
	open := slices.DeleteFunc(slices.Collect(files.Ancestors(path)), func(dir string) bool { return dir == files.Root })
	for _, s := range earlier {
		if !s.covers(path) {
			continue
		}
		found, err := t.trace(ctx, s, open, nil)
		if err != nil {
			return false, err
		}
		for _, item := range found {
			if item.Type != wire.Dir {
				return true, nil
			}
		}
		open = slices.DeleteFunc(open, func(dir string) bool { return found[dir].Path != "" })
	}
	return false, nil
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
					entries[step] = true
				default:
					entries[dir+"/"] = true
				}
			}
		}
		if len(entries) == 0 {
			break
		}
		call := t.lookAt(func(item rsync.Item) {
			if k := key(item.Path); wanted[k] {
				if found[k] = item; item.Type == wire.Dir {
					dirs[k] = append(dirs[k], item.Path)
				}
			}
		})
		if err := rsync.IgnoreVanished(t.client.Run(ctx, s.list(call, slices.Sorted(maps.Keys(entries))))); err != nil {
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
