package livejob

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/finder"
)

// clockSlack allows for a file system whose clock is behind ours, or whose times are coarse.
const clockSlack = 5 * time.Second

// doubts says for which files an equal size and time prove nothing, though no feed has just named them.
type doubts struct {
	seed  maphash.Seed
	slack time.Duration
	start time.Time

	mu sync.RWMutex
	// differing has a hash of each path whose content is known or said to differ.
	differing map[uint64]struct{}
	// dropped has the paths of addDropped, each with its time, until everything has been compared after that.
	dropped map[string]time.Time
	// blind has the paths at which a feed sees nothing, with the start of their last comparison.
	blind map[string]time.Time
	// whole is the start of the last comparison of everything.
	whole time.Time
}

func newDoubts(modifyWindow int) *doubts {
	now := time.Now()
	return &doubts{
		seed: maphash.MakeSeed(), slack: clockSlack + time.Duration(max(modifyWindow, 0))*time.Second, start: now,
		differing: map[uint64]struct{}{}, dropped: map[string]time.Time{}, blind: map[string]time.Time{}, whole: now,
	}
}

func (d *doubts) add(path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.differing[maphash.String(d.seed, path)] = struct{}{}
}

// addDropped takes changes of the target that get no look of their own, since everything is about to be compared.
// If they are many, they are the echo of a first copy, which is not worth reading again.
func (d *doubts) addDropped(items []finder.Item) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, item := range items {
		if len(d.dropped) < mostRemembered {
			d.dropped[item.Key] = time.Now()
		}
	}
}

func (d *doubts) has(path string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	_, differs := d.differing[maphash.String(d.seed, path)]
	_, isBlind := d.blind[path] // a file that is written through mmap keeps its time
	_, wasDropped := d.dropped[path]
	return differs || isBlind || wasDropped
}

func (d *doubts) remove(path string) {
	if !d.has(path) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.differing, maphash.String(d.seed, path))
}

// forgetListed keeps the memory from growing with the list of --recheck.
func (d *doubts) forgetListed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.differing)
}

func (d *doubts) addBlind(path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.blind[path]; !known {
		d.blind[path] = d.start
	}
}

// recentFor returns the time after which a file under these paths may have changed without a new size or second.
func (d *doubts) recentFor(paths []string, subtrees bool) time.Time {
	d.mu.RLock()
	defer d.mu.RUnlock()
	recent := d.start
	if subtrees {
		recent = time.Now()
		for _, path := range paths {
			last := d.whole
			if d.blind[path].After(last) {
				last = d.blind[path]
			}
			if last.Before(recent) {
				recent = last
			}
		}
	}
	return recent.Add(-d.slack)
}

// compared says that a scan of these subtrees has begun at some time, and has seen or handed on all that changed before.
func (d *doubts) compared(paths []string, began time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, path := range paths {
		if _, isBlind := d.blind[path]; isBlind {
			d.blind[path] = began
		}
		if path == files.Root {
			d.whole = began
			maps.DeleteFunc(d.dropped, func(_ string, at time.Time) bool { return at.Before(began) })
		}
	}
}
