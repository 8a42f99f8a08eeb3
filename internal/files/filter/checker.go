package filter

import (
	"path"
	"strings"
	"sync"
)

// maxKnownDirs bounds the views that a Checker keeps.
const maxKnownDirs = 4096

// A Checker answers for single paths of one side, in any order and from several
// goroutines. It may keep what it has read of the merge files.
type Checker struct {
	outside *View
	top     string

	mu    sync.Mutex
	known map[string]*View // nil for a directory that is excluded
}

// Checker returns a Checker for the source or the target whose own path is top:
// a files.Source's Top.
func (r *Rules) Checker(side Side, tree Tree, top string) *Checker {
	return &Checker{outside: r.View(side, tree), top: top, known: map[string]*View{}}
}

// Excludes reports whether the sender hides an entry or a directory above it, or the receiver
// protects the entry itself. inDeletedDir is as for a View.
func (c *Checker) Excludes(entry string, isDir, inDeletedDir bool) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	view, err := c.viewOf(entry)
	if err != nil {
		return false, err
	}
	return view == nil || c.judges(entry) && view.Excludes(entry, isDir, inDeletedDir), nil
}

// judges reports whether the rules apply to an entry. They don't to the target's top, or to implied directories.
func (c *Checker) judges(entry string) bool {
	return entry != "." && !strings.HasPrefix(c.top, entry+"/")
}

// viewOf returns the view of the directory that holds an entry, or nil if that is excluded.
func (c *Checker) viewOf(entry string) (*View, error) {
	isBelowTop := c.top == "." && entry != "." || strings.HasPrefix(entry, c.top+"/")
	if !isBelowTop {
		return c.outside, nil
	}
	dir := path.Dir(entry)
	if view, found := c.known[dir]; found {
		return view, nil
	}
	above, err := c.viewOf(dir)
	if err != nil {
		return nil, err
	}
	var view *View
	// rsync enters a protected directory that the source has too.
	if above != nil && (above.side == Receiver || !c.judges(dir) || !above.Excludes(dir, true, false)) {
		view, err = above.Enter(dir)
		if err != nil {
			return nil, err
		}
	}
	if len(c.known) >= maxKnownDirs {
		clear(c.known)
	}
	c.known[dir] = view
	return view, nil
}
