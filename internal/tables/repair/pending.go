package repair

import (
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// pendingUpdates are the updates that have not gone in. One of them may have
// been meant to move a row out of a cascade's way.
type pendingUpdates struct {
	mu    sync.Mutex
	lines map[tables.Name]map[int64]bool
}

const (
	maxPending = 100_000
	// manyMore stands for the lines past maxPending, and is never taken back.
	manyMore = -1
)

func (p *pendingUpdates) note(changes []*change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines == nil {
		p.lines = map[tables.Name]map[int64]bool{}
	}
	for _, c := range changes {
		if c.op != wire.Update || c.table == nil {
			continue
		}
		switch lines := p.lines[c.table.id]; {
		case c.verdict == clean:
			delete(lines, c.line)
		case lines == nil:
			p.lines[c.table.id] = map[int64]bool{c.line: true}
		case len(lines) < maxPending:
			lines[c.line] = true
		default:
			lines[manyMore] = true
		}
	}
}

// below returns a table with pending updates that a cascade from t could reach.
func (p *pendingUpdates) below(t *table, known *catalog) (tables.Name, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name := range known.descendants(t) {
		if len(p.lines[name]) > 0 {
			return name, true
		}
	}
	return tables.Name{}, false
}
