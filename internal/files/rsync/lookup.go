package rsync

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// Follows holds the options that change which entries a source has.
var Follows = NameSet("copy-links copy-dirlinks copy-unsafe-links")

// A Lookup asks a source for paths by name. Unlike a directory's listing, that
// can't miss an entry that is being replaced.
type Lookup struct {
	client  *Client
	follows Options
}

// Lookup returns one that follows the links that options do.
func (c *Client) Lookup(options Options) Lookup { return Lookup{c, options.Only(Follows)} }

// Call returns a call that changes nothing, and shows each entry that it lists to see.
func (l Lookup) Call(see func(Item)) Call {
	return Call{
		Args: append(l.follows.Args(), "-ndlD", "--ignore-missing-args"), To: l.client.Empty(),
		Item: func(item Item) error {
			see(item)
			return nil
		},
	}
}

// Candidates returns those of the paths that the source may have, in one run.
// rsync follows links to reach a path, so only Trace tells what is in the tree.
func (l Lookup) Candidates(ctx context.Context, s files.Source, paths []string) ([]string, error) {
	listed := map[string]bool{}
	call := l.Call(func(item Item) { listed[item.Path] = true })
	err := IgnoreVanished(l.client.Run(ctx, call.ListFrom(s, paths)))
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Partial() {
		return paths, nil // the trouble may lie behind a link, where the tree doesn't reach
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !listed[path] }), err
}

// Trace follows paths into the source a level at a time, and so through real
// directories only. With fold, it takes names that fold alike for the same.
func (l Lookup) Trace(ctx context.Context, s files.Source, paths []string, fold func(string) string) (map[string]Item, error) {
	key := fold
	if fold == nil {
		key = func(path string) string { return path }
	}
	found := map[string]Item{}              // by key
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
		call := l.Call(func(item Item) {
			if k := key(item.Path); wanted[k] {
				found[k] = item
				if item.Type == wire.Dir {
					dirs[k] = append(dirs[k], item.Path)
				}
			}
		})
		if err := IgnoreVanished(l.client.Run(ctx, call.ListFrom(s, slices.Sorted(maps.Keys(entries))))); err != nil {
			return nil, err
		}
	}
	result := map[string]Item{}
	for _, path := range paths {
		if item, ok := found[key(path)]; ok {
			result[path] = item
		}
	}
	return result, nil
}
