package live

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"syncpipe/internal/finder"
)

// A change is the news of one item.
type change struct {
	// sides says which feeds have named it.
	sides [2]bool
	since time.Time
}

// onlyTarget are the sides of a change that as a rule is a repair.
var onlyTarget = [2]bool{finder.Target: true}

// An inbox takes what the feeds say, without ever making them wait. Its methods may be called at the same time.
type inbox struct {
	debts *debts
	warn  func(string)
	// news wakes the follower.
	news chan struct{}

	mu      sync.Mutex
	changes map[finder.Item]change
	load    int
	// overflow has the changes for which there was no room, from overflowSince on.
	overflow      queue
	overflowSince time.Time
	redefined     bool
	blind         [2]map[finder.Item]bool
	positions     [2]string
	// sourceChanged is when the source's feed last had something to say.
	sourceChanged time.Time
}

func newInbox(debts *debts, warn func(string)) *inbox {
	return &inbox{
		debts: debts, warn: warn, news: make(chan struct{}, 1),
		changes: map[finder.Item]change{}, blind: [2]map[finder.Item]bool{{}, {}},
	}
}

func (in *inbox) close() { in.overflow.close() }

func (in *inbox) wake() {
	select {
	case in.news <- struct{}{}:
	default:
	}
}

// put needs the lock.
func (in *inbox) put(item finder.Item, sides [2]bool, now time.Time) {
	known, found := in.changes[item]
	switch {
	case item.Key == "":
		in.debts.add(item.Unit)
	case found:
		in.changes[item] = change{either(known.sides, sides), known.since}
	case in.load < inboxWeight:
		in.changes[item] = change{sides, now}
		in.load += weight(item)
	default:
		in.overflowSince = earliest(in.overflowSince, now)
		if err := in.overflow.push(item, memo{changed: sides}); err != nil {
			in.warn(fmt.Sprintf("there is no room to keep the changes, so all is compared again: %v", err))
			in.debts.add("")
		}
	}
}

func either(a, b [2]bool) [2]bool { return [2]bool{a[0] || b[0], a[1] || b[1]} }

// lookAt adds an item that no feed has named.
func (in *inbox) lookAt(item finder.Item) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.put(item, [2]bool{}, time.Now())
}

// take removes a round's worth of the recent changes, and as much of the overflow.
func (in *inbox) take() map[finder.Item]change {
	in.mu.Lock()
	defer in.mu.Unlock()
	// The rest gets a new map. Deleting in a map's own order empties some of its tables and crowds the others, so it keeps growing.
	taken, rest, load := map[finder.Item]change{}, map[finder.Item]change{}, 0
	for item, news := range in.changes {
		if load < roundWeight {
			taken[item], load = news, load+weight(item)
		} else {
			rest[item] = news
		}
	}
	in.changes = rest
	in.load -= load
	older, err := in.overflow.take()
	for _, next := range older {
		taken[next.Item] = change{either(taken[next.Item].sides, next.changed), in.overflowSince}
	}
	if err != nil {
		in.warn(fmt.Sprintf("the changes that were kept on disk are lost, so all is compared again: %v", err))
		in.overflow.close()
		in.debts.add("")
	}
	if in.overflow.len() == 0 {
		in.overflowSince = time.Time{}
	}
	return taken
}

// takeRepairs removes what only the target's feed has said, while the source's changes gather.
func (in *inbox) takeRepairs() map[finder.Item]change {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := map[finder.Item]change{}
	for item, news := range in.changes {
		if news.sides == onlyTarget {
			taken[item] = news
			delete(in.changes, item)
			in.load -= weight(item)
		}
	}
	return taken
}

// spareGathering takes the items out of a round that have changed again, and so will have one of their own.
func (in *inbox) spareGathering(items map[finder.Item]*entry) {
	in.mu.Lock()
	defer in.mu.Unlock()
	maps.DeleteFunc(items, func(item finder.Item, _ *entry) bool {
		news, waits := in.changes[item]
		return waits && news.sides != onlyTarget
	})
}

// forgetRepairs drops what only the target's feed has said of units that are owed a comparison.
func (in *inbox) forgetRepairs(units map[string]bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for item, news := range in.changes {
		if units[item.Unit] && news.sides == onlyTarget {
			delete(in.changes, item)
			in.load -= weight(item)
		}
	}
	// If this fails, they only get a needless look.
	_ = in.overflow.remove(func(next queued) bool { return units[next.Unit] && next.changed == onlyTarget })
	if in.overflow.len() == 0 {
		in.overflowSince = time.Time{}
	}
}

// takeRedefined reports whether a definition may have changed since the last call.
func (in *inbox) takeRedefined() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	redefined := in.redefined
	in.redefined = false
	return redefined
}

func (in *inbox) empty() bool { return in.figures().waiting == 0 }

type inboxFigures struct {
	waiting       int64
	overflowing   bool
	fillsRound    bool
	redefined     bool
	sourceChanged time.Time
	blind         [2]bool
}

func (in *inbox) figures() inboxFigures {
	in.mu.Lock()
	defer in.mu.Unlock()
	return inboxFigures{
		waiting: int64(len(in.changes)) + in.overflow.len(), overflowing: in.overflow.len() > 0, fillsRound: in.load >= roundWeight,
		redefined: in.redefined, sourceChanged: in.sourceChanged,
		blind: [2]bool{len(in.blind[finder.Source]) > 0, len(in.blind[finder.Target]) > 0},
	}
}

// oldest is when the change came that has waited longest.
func (in *inbox) oldest() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	oldest := in.overflowSince
	for _, news := range in.changes {
		oldest = earliest(oldest, news.since)
	}
	return oldest
}

// sweep has everything compared that these sides' feeds can't see.
func (in *inbox) sweep(sides ...finder.Side) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, side := range sides {
		for item := range in.blind[side] {
			in.put(item, [2]bool{}, time.Now())
		}
	}
}

// restart returns where a side's new feed is to start. That says anew what it can't see.
func (in *inbox) restart(side finder.Side) (position string) {
	in.sweep(side)
	in.mu.Lock()
	defer in.mu.Unlock()
	clear(in.blind[side])
	return in.positions[side]
}

// A sideInbox is the finder.Changes of one side.
type sideInbox struct {
	inbox *inbox
	side  finder.Side
}

// note makes a change to the inbox that may be work for the follower.
func (s sideInbox) note(change func(now time.Time)) {
	in, now := s.inbox, time.Now()
	in.mu.Lock()
	defer in.mu.Unlock()
	change(now)
	if s.side == finder.Source {
		in.sourceChanged = now
	}
	in.wake()
}

func (s sideInbox) Add(items ...finder.Item) {
	if len(items) == 0 {
		return
	}
	var sides [2]bool
	sides[s.side] = true
	s.note(func(now time.Time) {
		for _, item := range items {
			// The echo of a first copy is not worth keeping. The source's changes are, since they may have to be restated.
			if s.side == finder.Source || !s.Owed(item.Unit) {
				s.inbox.put(item, sides, now)
			}
		}
	})
}

func (s sideInbox) Gap(unit, why string) {
	if why != "" {
		s.inbox.warn(why)
	}
	s.note(func(time.Time) { s.inbox.debts.add(unit) })
}

func (s sideInbox) Redefined() { s.note(func(time.Time) { s.inbox.redefined = true }) }

func (s sideInbox) Blind(item finder.Item, why string) {
	in := s.inbox
	in.warn(why)
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.blind[s.side][item] {
		in.blind[s.side][item] = true
		in.put(item, [2]bool{}, time.Now())
		in.wake()
	}
}

func (s sideInbox) Owed(unit string) bool { return s.inbox.debts.covers(unit) }

func (s sideInbox) Reached(position string) {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	s.inbox.positions[s.side] = position
}
