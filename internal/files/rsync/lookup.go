package rsync

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/wire"
)

// A Lookup asks a source for paths by name. Unlike a directory's listing, that
// can't miss an entry that is being replaced.
type Lookup struct {
	client  *Client
	follows rsyncopts.Options
}

// Lookup returns one that follows the links that options do.
func (c *Client) Lookup(options rsyncopts.Options) Lookup {
	return Lookup{c, options.Only(rsyncopts.Follows)}
}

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

// Trace returns those of the paths that are in the source's tree. It goes down a
// level at a time, and so through real directories only.
//
// If fold is not nil, it finds a path under any spelling that folds alike.
func (l Lookup) Trace(ctx context.Context, s files.Source, paths []string, fold func(string) string) (map[string]Item, error) {
	t := &trace{source: s, fold: fold, found: map[string]Item{}, dirs: map[string][]string{files.Root: {files.Root}}}
	for depth := 1; ; depth++ {
		wanted, list := t.level(paths, depth)
		if len(list) == 0 {
			break
		}
		call := l.Call(func(item Item) {
			if wanted[t.key(item.Path)] {
				t.add(item)
			}
		})
		if err := IgnoreVanished(l.client.Run(ctx, call.ListFrom(s, list))); err != nil {
			return nil, err
		}
	}
	result := map[string]Item{}
	for _, path := range paths {
		if item, ok := t.found[t.key(path)]; ok {
			result[path] = item
		}
	}
	return result, nil
}

// A trace is what one call of Trace has found so far. Its maps go by key.
type trace struct {
	source files.Source
	fold   func(string) string
	found  map[string]Item
	// dirs has the source's spellings of each real directory.
	dirs map[string][]string
}

func (t *trace) key(path string) string {
	if t.fold == nil {
		return path
	}
	return t.fold(path)
}

func (t *trace) add(item Item) {
	key := t.key(item.Path)
	t.found[key] = item
	if item.Type == wire.Dir {
		t.dirs[key] = append(t.dirs[key], item.Path)
	}
}

// level cuts the paths after so many names. It returns their keys, and the list
// that asks rsync for those whose parent has been found to be a directory.
func (t *trace) level(paths []string, depth int) (wanted map[string]bool, list []string) {
	wanted = map[string]bool{}
	entries := map[string]bool{}
	for _, path := range paths {
		names := strings.SplitN(path, "/", depth+1)
		if len(names) < depth {
			continue
		}
		cut := strings.Join(names[:depth], "/")
		wanted[t.key(cut)] = true
		for _, parent := range t.dirs[t.key(files.Parent(cut))] {
			// Another spelling shows only in the parent's listing. But what lies beside the source is not in the tree.
			isAboveSource := parent != t.source.Top && files.Within(t.source.Top, parent)
			if t.fold == nil || isAboveSource {
				entries[cut] = true
			} else {
				entries[parent+"/"] = true
			}
		}
	}
	return wanted, slices.Sorted(maps.Keys(entries))
}
