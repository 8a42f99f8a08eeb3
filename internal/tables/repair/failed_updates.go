package repair

import (
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// failedUpdates remembers, by table, the input lines of the updates that were refused or are still waiting for a lock.
// A create counts as an update, unless its row is known to be absent.
type failedUpdates struct {
	mu    sync.Mutex
	lines map[tables.Name]map[int64]bool
}

const (
	maxFailedUpdates = 100_000
	// manyMore is a line number that stands for all past maxFailedUpdates. It is never removed.
	manyMore = -1
)

// note adds or removes a change's line, according to its latest verdict.
func (f *failedUpdates) note(c *change) {
	if c.op == wire.Delete || c.table == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lines == nil {
		f.lines = map[tables.Name]map[int64]bool{}
	}
	lines := f.lines[c.table.ID]
	hasFailed := c.verdict == refused || c.verdict == busy
	switch {
	case c.absent || !hasFailed:
		delete(lines, c.line)
	case lines == nil:
		f.lines[c.table.ID] = map[int64]bool{c.line: true}
	case len(lines) < maxFailedUpdates:
		lines[c.line] = true
	default:
		lines[manyMore] = true
	}
}

func (f *failedUpdates) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lines = nil
}

// tables returns the tables that have a failed update.
func (f *failedUpdates) tables() map[tables.Name]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := map[tables.Name]bool{}
	for name, lines := range f.lines {
		if len(lines) > 0 {
			names[name] = true
		}
	}
	return names
}
