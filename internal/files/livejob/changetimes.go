package livejob

import (
	"hash/maphash"
	"sync/atomic"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/finder"
)

// timeSlots bounds the memory. Keys that share a slot cost a needless record now and then.
const timeSlots = 1 << 17

// changeTimes says when each side's feed last named a key. A time counts from the start, and 0 is never.
type changeTimes struct {
	seed  maphash.Seed
	start time.Time
	slots [2][]atomic.Int64
	// latest is for any key.
	latest [2]atomic.Int64
}

func newChangeTimes() *changeTimes {
	return &changeTimes{
		seed: maphash.MakeSeed(), start: time.Now(),
		slots: [2][]atomic.Int64{make([]atomic.Int64, timeSlots), make([]atomic.Int64, timeSlots)},
	}
}

func (c *changeTimes) now() time.Duration { return time.Since(c.start) + 1 }

func (c *changeTimes) hash(s state) uint64 { return maphash.Comparable(c.seed, s) }

func (c *changeTimes) slot(side finder.Side, item finder.Item) *atomic.Int64 {
	return &c.slots[side][maphash.String(c.seed, item.Key)%timeSlots]
}

func (c *changeTimes) note(side finder.Side, item finder.Item) {
	now := int64(c.now())
	c.slot(side, item).Store(now)
	c.latest[side].Store(now)
}

func (c *changeTimes) lastOfAll(side finder.Side) time.Duration {
	return time.Duration(c.latest[side].Load())
}

// last is for the entry itself.
func (c *changeTimes) last(side finder.Side, path string) time.Duration {
	return time.Duration(max(c.slot(side, entryItem(path)).Load(), c.slot(side, subtreeItem(path)).Load()))
}

// lastAtOrAbove also counts the subtrees that hold the entry.
func (c *changeTimes) lastAtOrAbove(side finder.Side, path string) time.Duration {
	last := c.last(side, path)
	for dir := range files.Ancestors(path) {
		last = max(last, time.Duration(c.slot(side, subtreeItem(dir)).Load()))
	}
	return last
}
