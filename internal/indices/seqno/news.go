package seqno

import (
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices/seqno/idlog"
)

// mostNews is how many items may wait for the end of a poll.
const mostNews = 4 * pageHits

// news gathers the documents that have come or gone in one unit, so that the finder gets them together.
//
// Given one by one, each answer of each shard would start a round, which costs the target a refresh. And an
// update shows twice, by its new number and then by the loss of its old one, so it would be copied twice.
//
// Its methods may be called at the same time.
type news struct {
	unit    Unit
	changes finder.Changes

	mu    sync.Mutex
	items []finder.Item
}

func (n *news) add(entries []idlog.Entry) {
	n.mu.Lock()
	for _, entry := range entries {
		if item, reached := n.unit.Item(entry.ID, entry.Routing); reached {
			n.items = append(n.items, item)
		}
	}
	full := len(n.items) >= mostNews
	n.mu.Unlock()
	if full {
		n.flush()
	}
}

// flush must be called even after a failure: the list has moved on, and won't show these changes again.
func (n *news) flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.changes.Add(n.items...)
	n.items = nil
}
