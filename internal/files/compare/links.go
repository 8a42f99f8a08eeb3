package compare

import (
	"context"
	"maps"
	"slices"
	"sync"

	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// maxIndexedNames bounds a linkIndex. The other names of a file that it lacks cost a walk of the tree.
const maxIndexedNames = 200_000

// A linkIndex has the names of the source's files that have several, as they were last seen.
type linkIndex map[tree.Inode]*linkedFile

type linkedFile struct {
	names []string
	// count is how many names lstat says that it has. Of those, a walk of the whole tree has not found outside.
	count, outside int
}

// A linkCollector fills a linkIndex during one walk.
type linkCollector struct {
	// wanted files are taken however many there are.
	wanted linkIndex

	mu    sync.Mutex
	seen  linkIndex
	names int
}

func newLinkCollector(wanted linkIndex) *linkCollector {
	return &linkCollector{wanted: wanted, seen: linkIndex{}}
}

func (c *linkCollector) add(path string, entry *tree.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.seen[entry.Inode]
	if f == nil {
		if c.names >= maxIndexedNames && c.wanted[entry.Inode] == nil {
			return
		}
		f = &linkedFile{}
		c.seen[entry.Inode] = f
	}
	f.names, f.count = append(f.names, path), entry.Links
	c.names++
}

// concluded is for a walk of the whole tree.
func (c *linkCollector) concluded() linkIndex {
	for _, f := range c.seen {
		f.outside = max(f.count-len(f.names), 0)
	}
	return c.seen
}

// selectOtherNames adds the other names of each selected file, since a group of hard links is compared and copied as one.
func (e *Engine) selectOtherNames(ctx context.Context, selected *selection, report scan.Report) error {
	collect := func(selected *selection, wanted linkIndex) (*linkCollector, error) {
		links := newLinkCollector(wanted)
		return links, e.walk(ctx, scan.Focus{Following: true}, selected, links, silent{report})
	}
	selectKnown := func(wanted linkIndex) {
		for inode := range wanted {
			if known := e.links[inode]; known != nil {
				for _, path := range known.names {
					selected.with(scan.Position(path), false)
				}
			}
		}
	}
	links, err := collect(selected, nil)
	if err != nil {
		return err
	}
	if !e.hasAllNames(links.seen) {
		selectKnown(links.seen)
		if links, err = collect(selected, links.seen); err != nil {
			return err
		}
	}
	if e.hasAllNames(links.seen) {
		e.remember(links.seen)
		return nil
	}
	all, err := collect(nil, links.seen)
	if err != nil {
		return err
	}
	e.links = all.concluded()
	selectKnown(links.seen)
	return nil
}

// hasAllNames reports whether no file can have a name in the tree besides those that were seen.
func (e *Engine) hasAllNames(seen linkIndex) bool {
	for inode, f := range seen {
		// A new file may have the inode of one that has gone, and then shares no name with it.
		if known := e.links[inode]; known != nil && slices.ContainsFunc(known.names, func(name string) bool { return slices.Contains(f.names, name) }) {
			f.outside = known.outside
			if len(f.names) < len(known.names) && f.count >= known.count {
				return false
			}
		}
		if len(f.names)+f.outside < f.count {
			return false
		}
	}
	return true
}

func (e *Engine) remember(seen linkIndex) {
	if e.links == nil || len(e.links) > maxIndexedNames {
		e.links = linkIndex{}
	}
	maps.Copy(e.links, seen)
}

// silent is the report of a walk that only looks for names. It wants what the real one does, so that it sees the same.
type silent struct {
	of scan.Report
}

func (s silent) Wants(op wire.Op) bool     { return s.of.Wants(op) }
func (silent) Found(wire.Difference) error { return nil }
func (silent) Scanned(int64)               {}
func (silent) Fault(error)                 {}
func (silent) Warn(string)                 {}
func (silent) NotCompared(string)          {}
